#pragma once

#include <deque>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "export/piece_writer.hpp"
#include "export/table_source.hpp"
#include "files/directory_claim.hpp"
#include "files/manifest.hpp"

namespace pgflume::transfer {

/// Parts that the caller writes, and not the sources' plans.
struct columnar_parts {
  file_format format;
  /// What else the shares must agree on.
  std::string identity;
};

/// One share's files in a directory: a part for each thread and table, then the manifest.
class export_directory {
 public:
  /// `sources` must outlive it. Throws as `directory_claim` does.
  export_directory(std::filesystem::path path, const std::deque<table_source>& sources,
                   const std::string& snapshot, table_part share, compression packing,
                   const std::optional<columnar_parts>& columnar = {});
  export_directory(const export_directory&) = delete;
  export_directory& operator=(const export_directory&) = delete;
  /// Without a commit, removes the share's parts.
  ~export_directory();

  /// Thread-safe.
  std::unique_ptr<piece_writer> make_writer();
  /// Lists a new part, for the caller to write as a `part_file` and count the rows of. Thread-safe.
  manifest_part& add_part(std::size_t table);
  void commit();

 private:
  class part_writer;
  std::string part_prefix(std::size_t table) const;
  void remove_parts() const;

  std::filesystem::path path_;
  const std::deque<table_source>& sources_;
  manifest manifest_;
  directory_claim claim_;
  std::mutex mutex_;
  /// By table. A writer keeps a reference to its own.
  std::vector<std::deque<manifest_part>> parts_;
  bool is_committed_ = false;
};

}  // namespace pgflume::transfer
