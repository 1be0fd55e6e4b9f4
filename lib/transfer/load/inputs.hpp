#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <pgflume/load.hpp>

namespace pgflume::transfer {

/// One stream of a load, not yet opened.
struct planned_input {
  /// For messages.
  std::string name;
  /// Null to read `path`.
  byte_source* source = nullptr;
  std::filesystem::path path{};
  input_options options{};
  std::optional<compression> packing{};
  compression named_packing = compression::none;
  /// Of a regular file.
  std::optional<std::uint64_t> size{};
  /// What a manifest promises.
  std::optional<std::uint64_t> rows{};
  /// Whether no bytes at all are a sign that its producer failed.
  bool needs_bytes = false;
  std::optional<file_format> named_format{};
};

/// What a name that ends in .gz or .zst says.
compression packing_named_by(const std::filesystem::path& name);

/// Throws for a file that is missing, and for a directory that its manifest does not describe.
/// `table` is the target's quoted name, with its schema.
std::vector<planned_input> plan_inputs(const std::vector<std::filesystem::path>& files,
                                       const std::string& table, const load_options& options);

}  // namespace pgflume::transfer
