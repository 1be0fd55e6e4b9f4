#pragma once

// What the programs and the module that links Arrow agree on.

#include <memory>
#include <optional>

#include <pgflume/arrow_decoder.hpp>
#include <pgflume/arrow_export.hpp>

namespace pgflume::tools {

struct arrow_module {
  /// Comes first, and must be the program's own: the rest is a C++ interface.
  const char* version;
  /// `packing` is inside the file. Without it, the format's usual one.
  std::unique_ptr<arrow_encoder> (*make_encoder)(file_format format,
                                                 std::optional<compression> packing,
                                                 ArrowSchema& schema, byte_sink& sink);
  void (*decode)(const arrow_input& file, ArrowArrayStream& batches);
};

/// The module's one exported symbol, which is an `arrow_module`.
inline constexpr const char* arrow_module_symbol = "pgflume_arrow_module";

}  // namespace pgflume::tools
