// Writes one share's files to a directory: parts for each thread and table, then the manifest.
#include "export/export_directory.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <deque>
#include <mutex>
#include <set>

#include <pgflume/output_file.hpp>

#include "base/ascii.hpp"
#include "export/large_objects.hpp"
#include "export/parts.hpp"
#include "export/source_triggers.hpp"
#include "files/directory_claim.hpp"
#include "files/paths.hpp"
#include "format/json_text.hpp"

namespace pgflume::exporter {
namespace {

namespace fs = std::filesystem;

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

// Readers give meanings to signs in a path, such as * and =.
std::string folder_name(std::string name) {
  constexpr std::size_t longest = 127;  // A schema, a dot and a table.
  std::erase(name, '"');
  name.resize(std::clamp<std::size_t>(name.size(), 1, longest));
  const bool is_utf8 = format::find_invalid_utf8(name) == std::string_view::npos;
  for (char& byte : name) {
    const bool is_kept = ascii::is_letter(byte) || ascii::is_digit(byte) || byte == '-' ||
                         (byte == '.' && &byte != name.data()) || (is_utf8 && (byte & 0x80) != 0);
    if (!is_kept) byte = '_';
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

files::manifest describe(table_job& reading, const table_export_options& options,
                         compression packing) {
  const types::session_settings& set = reading.settings();
  const std::string& given = options.each.snapshot;
  files::manifest described{given.empty() ? reading.snapshot_id() : given,
                            options.part,
                            options.each.output,
                            packing,
                            set.client_encoding,
                            {}};
  described.settings = catalog::settings_by_name(set);
  auto triggers = read_source_triggers(reading);
  for (std::size_t at = 0; at < reading.sources().size(); ++at) {
    const table_selection& selection = reading.sources()[at].selection();
    files::manifest_table& table = described.tables.emplace_back();
    table.name = selection.name;
    table.without_children = selection.without_children;
    table.triggers = std::move(triggers[at]);
    table.is_materialized_view = reading.sources()[at].is_materialized_view();
    table.has_condition = !selection.where.empty();
    table.lacks_partitions = reading.sources()[at].lacks_partitions();
    for (const format::output_column& column : reading.plan(at).layout().columns) {
      table.columns.push_back(
          {column.name, column.type_name, has_large_objects(reading, at, table.columns.size())});
    }
  }
  described.sequences = reading.read_sequences(options.sequences);
  return described;
}

// All that the shares of one export have in common.
std::string identity_of(files::manifest described, const table_job& reading) {
  described.share.number = 1;
  described.sequences.clear();
  std::string identity = files::print_manifest(described);
  for (const table_source& source : reading.sources()) identity += source.identity();
  return identity + reading.plan(0).identity();
}

/// Where one table's parts go.
struct table_files {
  /// Parquet has a folder for each table, since its readers take every file of a folder for data.
  /// Other parts lie beside the manifest, and this is empty.
  std::string folder;
  /// The start of each part's name.
  std::string prefix;
  /// A writer keeps a reference to its own.
  std::deque<files::manifest_part> parts{};
};

std::vector<table_files> place_tables(const files::manifest& described) {
  std::vector<table_files> placed;
  std::set<std::string> taken;
  for (const files::manifest_table& table : described.tables) {
    const std::string position = std::to_string(placed.size() + 1);
    std::string folder;
    if (described.format.format == file_format::parquet) {
      folder = folder_name(table.name);
      // Some file systems ignore letter case.
      std::string folded = folder;
      std::ranges::transform(folded, folded.begin(), ascii::lower);
      if (files::is_manifest_name(folded) || !taken.insert(folded).second) folder += '~' + position;
    }
    placed.push_back({folder, position + '-' + (folder.empty() ? safe_name(table.name) : folder) +
                                  files::share_suffix(described.share) + '-'});
  }
  return placed;
}

class export_directory {
 public:
  export_directory(const fs::path& path, files::manifest described, const table_job& reading)
      : path_(path),
        manifest_(std::move(described)),
        claim_(path, identity_of(manifest_, reading), manifest_.share) {
    remove_parts();  // Those of an attempt that was killed.
  }
  export_directory(const export_directory&) = delete;
  export_directory& operator=(const export_directory&) = delete;
  ~export_directory() {
    try {
      if (!is_committed_) remove_parts();
    } catch (const std::exception&) {  // Without a manifest, the parts do not pass for an export.
    }
  }

  const std::string& folder(std::size_t table) const { return tables_[table].folder; }

  /// Lists a further part of the table at this position. Thread-safe.
  files::manifest_part& add_part(std::size_t table) {
    const std::lock_guard lock{mutex_};
    auto& [folder, prefix, parts] = tables_[table];
    std::string digits = std::to_string(parts.size() + 1);
    // Readers take a folder's files in the order of their names.
    constexpr std::size_t width = 5;
    if (!folder.empty()) digits.insert(0, width - std::min(width, digits.size()), '0');
    parts.push_back({(folder.empty() ? prefix : folder + '/' + prefix) + digits +
                     extension(manifest_.format.format, manifest_.packing)});
    claim_.record(parts.back().file);
    return parts.back();
  }

  void commit() {
    for (std::size_t at = 0; at < tables_.size(); ++at)
      manifest_.tables[at].parts.assign(tables_[at].parts.begin(), tables_[at].parts.end());
    output_file file{files::path_in(path_, files::manifest_name(manifest_.share))};
    file.write(files::print_manifest(manifest_));
    file.commit();
    is_committed_ = true;
    if (manifest_.share.count > 1) claim_.keep();
  }

 private:
  // Whether a name without its folder is that of a part of this share.
  bool is_part(const std::string& name) const {
    std::size_t position = 0;
    std::from_chars(name.data(), name.data() + name.size(), position);
    return position > 0 && position <= tables_.size() &&
           name.starts_with(tables_[position - 1].prefix);
  }

  void remove_parts() const {
    const auto remove_from = [this](const fs::path& folder) {
      for (const std::string& name : files::directory_names(folder)) {
        if (is_part(name)) ::unlink(files::path_in(folder, name).c_str());
      }
    };
    remove_from(path_);
    for (const table_files& table : tables_) {
      if (table.folder.empty()) continue;
      const fs::path folder = files::path_in(path_, table.folder);
      try {
        remove_from(folder);
      } catch (const std::system_error& cause) {
        if (cause.code() != std::errc::no_such_file_or_directory) throw;
      }
      ::rmdir(folder.c_str());  // It stays if another share has parts there.
    }
  }

  const fs::path& path_;
  files::manifest manifest_;
  std::vector<table_files> tables_ = place_tables(manifest_);
  files::directory_claim claim_;
  std::mutex mutex_;
  bool is_committed_ = false;
};

}  // namespace

void write_directory(fs::path path, compression packing, table_job& reading,
                     const table_export_options& options, detail::job_state& job) {
  files::check_is_local(path);
  // libstdc++ 12 frees memory twice if an allocation fails in "directory/" / "name".
  if (!path.has_filename()) path = path.parent_path();
  export_directory output{path, describe(reading, options, packing), reading};
  reading.run([&](std::size_t table, jobs::work_meter& meter) {
    return open_parts({path, packing, reading.plan(table), options.max_file_size,
                       std::bind_front(&export_directory::add_part, &output, table)},
                      meter);
  });
  // One who exports a single table expects the directory itself to be readable.
  if (reading.sources().size() == 1 && !output.folder(0).empty()) {
    const std::string folder = files::path_in(path, output.folder(0));
    job.note("data_path", "the path for pandas, polars and the like is \"" + folder + '"');
  }
  output.commit();
}

}  // namespace pgflume::exporter
