#include "export/export_directory.hpp"

#include <algorithm>

#include <pgflume/output_file.hpp>

#include "base/ascii.hpp"
#include "export/catalog.hpp"
#include "export/sequence_positions.hpp"
#include "files/checksum.hpp"
#include "files/paths.hpp"

namespace pgflume::transfer {
namespace {

namespace fs = std::filesystem;

manifest describe(table_job& reading, const table_export_options& options, compression packing,
                  detail::job_state& job) {
  const types::session_settings& set = reading.settings();
  const std::string& given = options.each.snapshot;
  manifest described{given.empty() ? reading.snapshot_id() : given,
                     options.part,
                     options.each.output,
                     packing,
                     set.client_encoding,
                     {}};
  described.settings = {{"DateStyle", set.date_style},
                        {"IntervalStyle", set.interval_style},
                        {"TimeZone", set.time_zone},
                        {"timezone_abbreviations", set.timezone_abbreviations},
                        {"bytea_output", set.bytea_output},
                        {"extra_float_digits", std::to_string(set.extra_float_digits)},
                        {"lc_monetary", set.lc_monetary}};
  std::vector<std::string> stored_tables;
  for (std::size_t at = 0; at < reading.sources().size(); ++at) {
    const table_selection& selection = reading.sources()[at].selection();
    if (selection.sql.empty()) stored_tables.push_back(selection.name);
    manifest_table& table = described.tables.emplace_back();
    table.name = selection.name;
    table.without_children = selection.without_children;
    table.lacks_partitions = reading.sources()[at].lacks_partitions();
    for (const format::output_column& column : reading.plan(at).layout().columns) {
      table.columns.push_back({column.name, column.type_name});
    }
  }
  described.sequences =
      read_sequence_positions(reading.leader(), stored_tables, options.sequences, job);
  return described;
}

// All that the shares of one export have in common.
std::string identity_of(manifest described, const table_job& reading) {
  described.share.number = 1;
  described.sequences.clear();
  std::string identity = print_manifest(described);
  for (const table_source& source : reading.sources()) identity += source.identity();
  return identity + reading.plan(0).identity();
}

// Only a hint for people: the table's position makes the name unique, whatever the file system.
std::string safe_name(std::string name) {
  constexpr std::size_t longest = 100;
  std::erase(name, '"');
  name.resize(std::min(name.size(), longest));
  for (char& byte : name) {
    if (!ascii::is_letter(byte) && !ascii::is_digit(byte) && byte != '.') byte = '_';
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

/// A part of a directory, which records its size and checksum for the manifest as it is written.
class part_file final : public byte_sink {
 public:
  /// `listed` must outlive it.
  part_file(const fs::path& path, manifest_part& listed) : file_(path), listed_(listed) {}

  void write(std::string_view bytes) override {
    file_.write(bytes);
    listed_.bytes += bytes.size();
    sum_ = extend_crc32(sum_, bytes);
  }

  void commit() {
    file_.commit();
    listed_.crc32 = sum_;
  }

 private:
  output_file file_;
  manifest_part& listed_;
  std::uint32_t sum_ = 0;
};

/// A file of one thread's own, which is whole when that is done with the table.
class part_consumer final : public row_consumer {
 public:
  part_consumer(const fs::path& directory, manifest_part& listed, compression packing,
                const export_plan& plan, work_meter& meter)
      : listed_(listed),
        stored_(path_in(directory, listed.file), listed),
        packed_(stored_, packing),
        file_(plan.open(packed_, meter.job())),
        consumer_(file_->make_consumer(meter)) {}

  void take(row_batch& rows) override {
    const std::uint64_t before = rows.first_row;
    consumer_->take(rows);
    listed_.rows += rows.first_row - before;
  }

  void pass_on() override { consumer_->pass_on(); }

  void finish() override {
    consumer_->finish();
    file_->finish([] {});
    packed_.finish();
    stored_.commit();
  }

 private:
  manifest_part& listed_;
  part_file stored_;
  compressing_sink packed_;
  std::unique_ptr<export_file> file_;
  std::unique_ptr<row_consumer> consumer_;
};

}  // namespace

export_directory::export_directory(fs::path path, table_job& reading,
                                   const table_export_options& options, compression packing,
                                   detail::job_state& job)
    : path_(without_last_slash(std::move(path))),
      reading_(reading),
      manifest_(describe(reading, options, packing, job)),
      claim_(path_, identity_of(manifest_, reading), options.part),
      parts_(reading.sources().size()) {
  remove_parts();  // Those of an attempt that was killed.
}

export_directory::~export_directory() {
  try {
    if (!is_committed_) remove_parts();
  } catch (const std::exception&) {  // Without a manifest, the parts do not pass for an export.
  }
}

std::unique_ptr<row_consumer> export_directory::open_part(std::size_t table, work_meter& meter) {
  return std::make_unique<part_consumer>(path_, add_part(table), manifest_.packing,
                                         reading_.plan(table), meter);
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
