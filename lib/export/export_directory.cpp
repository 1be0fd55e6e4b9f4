#include "export/export_directory.hpp"

#include <algorithm>
#include <optional>

#include <pgflume/output_file.hpp>

#include "files/directory_names.hpp"
#include "files/local_path.hpp"
#include "files/part_file.hpp"

namespace pgflume::transfer {
namespace {

namespace fs = std::filesystem;

manifest describe(const std::deque<table_source>& sources, const std::string& snapshot,
                  table_part share, compression packing,
                  const std::optional<columnar_parts>& columnar) {
  const format::output_layout& common = sources.front().plan().layout();
  manifest described{snapshot, share, common.options, packing, common.settings.client_encoding, {}};
  const format::session_settings& set = common.settings;
  described.settings = {{"DateStyle", set.date_style},
                        {"IntervalStyle", set.interval_style},
                        {"TimeZone", set.time_zone},
                        {"timezone_abbreviations", set.timezone_abbreviations},
                        {"bytea_output", set.bytea_output},
                        {"extra_float_digits", std::to_string(set.extra_float_digits)},
                        {"lc_monetary", set.lc_monetary}};
  if (columnar) described.format.format = columnar->format;
  for (const table_source& source : sources) {
    manifest_table& table = described.tables.emplace_back();
    table.name = source.selection().name;
    for (const format::output_column& column : source.plan().layout().columns) {
      table.columns.push_back({column.name, column.type_name});
    }
  }
  return described;
}

// All that the shares of one export have in common.
std::string identity_of(manifest described, const std::deque<table_source>& sources) {
  described.share.number = 1;
  std::string identity = print_manifest(described);
  for (const table_source& source : sources) {
    identity += '\0' + source.selection().where;
    for (const std::string& value : source.selection().parameters) identity += '\0' + value;
  }
  return identity;
}

// Only a hint for people: the table's position makes the name unique, whatever the file system.
std::string safe_name(std::string name) {
  constexpr std::size_t longest = 100;
  std::erase(name, '"');
  name.resize(std::min(name.size(), longest));
  for (char& byte : name) {
    const bool is_plain = (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
                          (byte >= '0' && byte <= '9') || byte == '.';
    if (!is_plain) byte = '_';
  }
  return name;
}

std::string extension(file_format format, compression packing) {
  if (format == file_format::parquet) return ".parquet";
  if (is_columnar(format)) return format == file_format::arrow ? ".arrow" : ".arrows";
  const std::string plain = format == file_format::text    ? ".tsv"
                            : format == file_format::csv   ? ".csv"
                            : format == file_format::jsonl ? ".jsonl"
                                                           : ".bin";
  return plain + (packing == compression::gzip   ? ".gz"
                  : packing == compression::zstd ? ".zst"
                                                 : "");
}

// libstdc++ 12 frees memory twice if an allocation fails in "directory/" / "name".
fs::path without_last_slash(fs::path path) {
  check_is_local(path);
  return path.has_filename() ? std::move(path) : path.parent_path();
}

}  // namespace

class export_directory::part_writer final : public piece_writer {
 public:
  explicit part_writer(export_directory& directory) : directory_(directory) {}

  void begin_piece(std::size_t table) override {
    if (open_ && table == table_) return;
    finish();
    table_ = table;
    part_ = &directory_.add_part(table);
    open_ = std::make_unique<open_part>(path_in(directory_.path_, part_->file), *part_,
                                        directory_.manifest_.packing);
    plan().write_header(*this);
  }

  void write(std::string_view bytes) override { open_->packed.write(bytes); }
  void end_piece(std::uint64_t rows) override { part_->rows += rows; }

  void finish() override {
    if (!open_) return;
    plan().write_trailer(*this);
    open_->packed.finish();
    open_->file.commit();
    open_.reset();
  }

 private:
  struct open_part {
    open_part(const fs::path& name, manifest_part& listed, compression packing)
        : file(name, listed), packed(file, packing) {}
    part_file file;
    compressing_sink packed;
  };

  const export_plan& plan() const { return directory_.sources_[table_].plan(); }

  export_directory& directory_;
  std::size_t table_ = 0;
  manifest_part* part_ = nullptr;
  std::unique_ptr<open_part> open_;
};

export_directory::export_directory(fs::path path, const std::deque<table_source>& sources,
                                   const std::string& snapshot, table_part share,
                                   compression packing,
                                   const std::optional<columnar_parts>& columnar)
    : path_(without_last_slash(std::move(path))),
      sources_(sources),
      manifest_(describe(sources, snapshot, share, packing, columnar)),
      claim_(path_, identity_of(manifest_, sources) + (columnar ? columnar->identity : ""), share),
      parts_(sources.size()) {
  remove_parts();  // Those of an attempt that was killed.
}

export_directory::~export_directory() {
  try {
    if (!is_committed_) remove_parts();
  } catch (const std::exception&) {  // Without a manifest, the parts do not pass for an export.
  }
}

std::unique_ptr<piece_writer> export_directory::make_writer() {
  return std::make_unique<part_writer>(*this);
}

std::string export_directory::part_prefix(std::size_t table) const {
  return std::to_string(table + 1) + '-' + safe_name(manifest_.tables[table].name) +
         share_suffix(manifest_.share) + '-';
}

manifest_part& export_directory::add_part(std::size_t table) {
  const std::lock_guard lock{mutex_};
  std::deque<manifest_part>& parts = parts_[table];
  parts.push_back({part_prefix(table) + std::to_string(parts.size() + 1) +
                   extension(manifest_.format.format, manifest_.packing)});
  claim_.record(parts.back().file);
  return parts.back();
}

void export_directory::remove_parts() const {
  std::vector<std::string> prefixes;
  for (std::size_t table = 0; table < parts_.size(); ++table)
    prefixes.push_back(part_prefix(table));
  for (const std::string& name : directory_names(path_)) {
    const auto starts_it = [&](const std::string& prefix) { return name.starts_with(prefix); };
    if (std::any_of(prefixes.begin(), prefixes.end(), starts_it))
      ::unlink(path_in(path_, name).c_str());
  }
}

void export_directory::commit() {
  for (std::size_t table = 0; table < parts_.size(); ++table) {
    manifest_.tables[table].parts.assign(parts_[table].begin(), parts_[table].end());
  }
  output_file file{path_in(path_, manifest_name(manifest_.share))};
  file.write(print_manifest(manifest_));
  file.commit();
  is_committed_ = true;
  if (manifest_.share.count > 1) claim_.keep();
}

}  // namespace pgflume::transfer
