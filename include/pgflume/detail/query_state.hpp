#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <pgflume/column.hpp>
#include <pgflume/detail/api.hpp>

namespace pgflume::detail {

/// Parameters, ready for the wire.
struct PGFLUME_API parameter_list {
  /// A type of 0 lets the server choose. No value means NULL.
  void add(oid type, wire_format format, std::optional<std::string_view> value);

  std::vector<oid> types;
  std::vector<wire_format> formats;
  std::string values;  ///< Each with its length first, as in a Bind message.
};

struct query_state {
  std::string sql;
  parameter_list parameters;
  std::vector<wire_format> result_formats;
  std::optional<std::chrono::milliseconds> timeout;
};

}  // namespace pgflume::detail
