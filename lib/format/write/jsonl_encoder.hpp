#pragma once

#include <memory>

#include <pgflume/byte_sink.hpp>

#include "format/write/encoder.hpp"

namespace pgflume::format {

/// One JSON object a line, with values as `to_json()` gives them. Throws `usage_error` for a client
/// encoding that is not UTF-8, and for a column that arrives in a form that it cannot convert.
std::unique_ptr<encoder> make_jsonl_encoder(byte_sink& sink, const output_layout& layout);

}  // namespace pgflume::format
