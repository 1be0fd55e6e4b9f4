#pragma once

#include <memory>
#include <string_view>

#include <pgflume/compression.hpp>

namespace pgflume::transfer {

/// One gzip member or zstd frame, with a checksum, at the level that each format's tool defaults
/// to.
class compressor {
 public:
  /// After `cut`, a reader can unpack all so far, and still sees that the stream has no end.
  enum class position { middle, cut, end };

  compressor() = default;
  compressor(const compressor&) = delete;
  compressor& operator=(const compressor&) = delete;
  virtual ~compressor() = default;

  /// Takes less than 4 GiB at a time.
  virtual void compress(std::string_view bytes, position where, byte_sink& destination) = 0;
};

/// Null for `compression::none`.
std::unique_ptr<compressor> make_compressor(compression packing);

}  // namespace pgflume::transfer
