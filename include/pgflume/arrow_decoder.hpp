#pragma once

#include <functional>

#include <pgflume/byte_source.hpp>
#include <pgflume/format_options.hpp>

extern "C" {
struct ArrowArrayStream;
}

namespace pgflume {

/// A Parquet or Arrow file that a load has met. All of it outlives the stream that is made of it.
struct arrow_input {
  file_format format = file_format::arrow_stream;
  /// The bytes of an `arrow_stream`. Null for the other two formats.
  byte_source* bytes = nullptr;
  /// For those two, a regular file to read with `pread()`. It is not the decoder's to close.
  int descriptor = -1;
};

/// Makes `batches` the stream of the file's rows, or throws. The library links no Arrow library, so
/// the caller brings this. The stream must fail, and not just end, if the file is cut short.
using arrow_decoder = std::function<void(const arrow_input& file, ArrowArrayStream& batches)>;

}  // namespace pgflume
