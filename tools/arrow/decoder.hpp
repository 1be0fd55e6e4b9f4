#pragma once

#include <pgflume/arrow_decoder.hpp>

namespace pgflume::tools {

/// An `arrow_decoder` on Apache Arrow's libraries. Throws `value_error` for a damaged file.
void decode_file(const arrow_input& file, ArrowArrayStream& batches);

}  // namespace pgflume::tools
