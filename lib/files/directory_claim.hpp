// The lock that an export holds on its directory.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include <pgflume/table_export.hpp>

#include "base/file_descriptor.hpp"

namespace pgflume::files {

inline constexpr std::string_view claim_prefix = ".export-";

/// One share's right to write to a directory. A hidden, locked file, whose name tells the shares
/// of one export from those of another, and which lists the parts that the share has begun.
class directory_claim {
 public:
  /// Makes the directory if need be, or clears it of a killed export that had finished no share.
  /// All shares of an export have the same `identity`. Throws
  /// `usage_error` if it holds anything else, or if this share is written or being written.
  directory_claim(const std::filesystem::path& directory, std::string_view identity,
                  table_part share);
  ~directory_claim();

  /// Lists a part in the claim. Call it before the part is made.
  void record(const std::string& part) const;

  /// Leaves the claim's file in place, for shares that start later.
  void keep() noexcept { is_kept_ = true; }

 private:
  std::filesystem::path path_;
  file_descriptor file_;
  bool is_kept_ = false;
};

}  // namespace pgflume::files
