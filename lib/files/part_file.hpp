#pragma once

#include <zlib.h>

#include <cstdint>
#include <filesystem>
#include <string_view>

#include <pgflume/output_file.hpp>

#include "files/manifest.hpp"

namespace pgflume::transfer {

/// A part of a directory, which records its size and checksum for the manifest as it is written.
class part_file final : public byte_sink {
 public:
  /// `listed` must outlive it.
  part_file(const std::filesystem::path& path, manifest_part& listed)
      : file_(path), listed_(listed) {}

  void write(std::string_view bytes) override {
    if (bytes.empty()) return;  // zlib would take a null pointer for a fresh start.
    file_.write(bytes);
    listed_.bytes += bytes.size();
    sum_ = crc32_z(sum_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  }

  void commit() {
    file_.commit();
    listed_.crc32 = static_cast<std::uint32_t>(sum_);
  }

 private:
  output_file file_;
  manifest_part& listed_;
  uLong sum_ = 0;
};

}  // namespace pgflume::transfer
