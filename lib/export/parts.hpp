// Writes one thread's rows of a table as parts of a directory.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include <pgflume/compression.hpp>

#include "export/export_plan.hpp"
#include "files/manifest.hpp"

namespace pgflume::exporter {

/// What all parts of one table have in common. The references must outlive its users.
struct part_setting {
  const std::filesystem::path& directory;
  compression packing;
  const export_plan& plan;
  /// Without a limit, a thread writes one part.
  std::optional<std::uint64_t> most_bytes;
  /// Lists a further part, under its file's name. The entry must stay in place.
  std::function<files::manifest_part&()> add_part;
};

/// The meter must outlive the consumer.
std::unique_ptr<row_consumer> open_parts(part_setting setting, jobs::work_meter& meter);

}  // namespace pgflume::exporter
