#pragma once

#include <memory>

#include "format/write/encoder.hpp"

namespace pgflume::format {

/// Writes COPY binary. Throws `usage_error` for a column that arrives as text.
std::unique_ptr<encoder> make_binary_encoder(byte_sink& sink, const output_layout& layout);

}  // namespace pgflume::format
