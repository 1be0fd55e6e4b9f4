// What `compressing_sink` needs from gzip and from zstd.
#pragma once

#include <memory>
#include <string_view>

#include <pgflume/compression.hpp>

namespace pgflume::files {

/// One gzip member or zstd frame, with a checksum. Several threads compress it, but only the
/// caller's writes to the destination.
class compressor {
 public:
  /// After `cut`, a reader can unpack all so far, and still sees that the stream has no end.
  enum class position { middle, cut, end };

  virtual ~compressor() = default;

  /// Takes less than 2 GiB at a time. In the `middle`, the output may come from a later call.
  virtual void compress(std::string_view bytes, position where, byte_sink& destination) = 0;
};

/// Returns null for `compression::none`.
std::unique_ptr<compressor> make_compressor(compression packing);

}  // namespace pgflume::files
