#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "format/write/encoder.hpp"

namespace pgflume::format {

using types::json_kind;

struct json_column {
  /// The comma, if one is due, the quoted name and the colon. Padded by `detail::row_padding`.
  std::string key;
  std::size_t key_size = 0;
  json_kind kind = json_kind::unknown;
  /// Null if the column arrives as text or is `bytes`.
  renderer render = nullptr;
  std::string name;
};

/// A repeated name gets the first free suffix of `_2`, `_3` and so on.
std::vector<std::string> distinct_names(const std::vector<output_column>& columns);

/// Throws as `make_jsonl_encoder` does.
std::vector<json_column> plan_json_columns(const output_layout& layout);

}  // namespace pgflume::format
