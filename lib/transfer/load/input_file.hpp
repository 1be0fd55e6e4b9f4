#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>

#include <pgflume/byte_source.hpp>

#include "transfer/file_descriptor.hpp"

namespace pgflume::transfer {

/// A file, a pipe, or "-" for standard input. Failures throw `file_error`.
class input_file final : public byte_source {
 public:
  /// Once `stopped` is true, a read throws instead of waiting on.
  input_file(std::filesystem::path name, const std::atomic<bool>& stopped);

  std::size_t read(std::span<char> room) override;
  std::uint64_t bytes_read() const noexcept { return bytes_read_; }

 private:
  [[noreturn]] void fail(int code) const;

  std::filesystem::path name_;
  const std::atomic<bool>& stopped_;
  file_descriptor file_;
  std::uint64_t bytes_read_ = 0;
};

}  // namespace pgflume::transfer
