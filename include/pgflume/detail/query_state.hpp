#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <pgflume/column.hpp>
#include <pgflume/detail/api.hpp>

namespace pgflume {
class result;
}

namespace pgflume::detail {

/// Parameters, ready for the wire.
struct PGFLUME_API parameter_list {
  /// A type of 0 lets the server choose. No value means NULL.
  void add(oid type, wire_format format, std::optional<std::string_view> value);

  std::vector<oid> types;
  std::vector<wire_format> formats;
  /// Text in which a byte over 0x7F precedes a backslash that escapes or is escaped, as in an
  /// array. Encodings such as SJIS would read the two as one character, so there the query is
  /// refused.
  bool needs_ascii_safe_encoding = false;
  std::string values;            ///< Each with its length first, as in a Bind message.
  std::uint64_t set_number = 0;  ///< In a pipeline, counting from 1.
};

/// What the server knows by a name. The last owner's end frees it there.
struct prepared_state;

/// A prepared statement's parameter, under any domains.
struct fixed_type {
  oid type = 0;
  /// False for an array of a domain, whose binary form names the domain.
  bool takes_binary = true;
};

/// The types that the server chose for the statement's parameters.
PGFLUME_API std::span<const fixed_type> parameter_types(const prepared_state& statement) noexcept;

struct query_state {
  std::string sql;
  std::shared_ptr<const prepared_state> prepared;
  parameter_list parameters;
  std::vector<wire_format> result_formats;
  std::optional<std::chrono::milliseconds> timeout;
  /// For a COPY FROM STDIN: a SELECT to describe first, in the same transaction, or nothing.
  std::string column_probe;
  /// Statements to run first, in the same round trip and transaction, with results in text. An
  /// error skips the rest. Not for a script, a pipeline or a COPY FROM STDIN.
  std::vector<query_state> preceding;
  /// The same, to run after the last row. Only for a statement that is run as a query.
  std::vector<query_state> following;
  /// For one of those: gets its result, even if a later one fails. A throw closes the connection.
  std::function<void(const result&)> on_result;
  /// For one of those: the server is to answer at once, since the next statement may wait.
  bool is_urgent = false;
};

/// Empty unless the query runs a prepared statement.
inline std::span<const fixed_type> fixed_types(const query_state& query) noexcept {
  return query.prepared ? parameter_types(*query.prepared) : std::span<const fixed_type>{};
}

}  // namespace pgflume::detail
