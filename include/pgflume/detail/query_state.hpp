#pragma once

#include <any>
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
#include <pgflume/detail/short_list.hpp>

namespace pgflume {
class byte_source;
class result;
}  // namespace pgflume

namespace pgflume::detail {

/// A source gives its bytes once, whichever copy of its query runs.
struct source_use {
  byte_source* source = nullptr;
  bool has_begun = false;
};

/// A value that is kept out of `parameter_list::values`, so that nothing copies it.
struct large_value {
  std::size_t position = 0;
  /// Where in `values` it belongs, after its length.
  std::size_t offset = 0;
  std::size_t size = 0;
  /// One of the two is set. The value is at the end of `owner`.
  std::shared_ptr<const std::string> owner{};
  std::shared_ptr<source_use> source{};

  std::string_view bytes() const noexcept {
    return owner ? std::string_view{*owner}.substr(owner->size() - size) : std::string_view{};
  }
};

/// A parameter whose composite type must have these attributes, in this order.
struct named_composite {
  std::size_t position = 0;
  std::span<const std::string_view> names{};
};

/// Parameters, ready for the wire.
struct PGFLUME_API parameter_list {
  /// A type of 0 lets the server choose. No value means NULL.
  void add(oid type, wire_format format, std::optional<std::string_view> value);
  void add(oid type, wire_format format, large_value value);
  void add_all(const parameter_list& others);
  /// These two keep `set_number`.
  void assign(const parameter_list& others);
  void clear() noexcept;
  /// One for each, in order. That of a source is empty.
  std::vector<std::optional<std::string_view>> all_values() const;
  std::size_t size_in_bytes() const noexcept;

  short_list<oid> types;
  short_list<wire_format> formats;
  /// Text in which a byte over 0x7F precedes a backslash that escapes or is escaped, as in an
  /// array. Encodings such as SJIS would read the two as one character, so there the query is
  /// refused.
  bool needs_ascii_safe_encoding = false;
  std::string values;  ///< Each with its length first, as in a Bind message.
  std::vector<large_value> large;
  std::vector<named_composite> named;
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

/// One fetch of a cursor.
struct cursor_step {
  /// Empty for any other request.
  std::string portal{};
  std::uint32_t rows = 0;
  /// Null for the first fetch, which makes the portal.
  std::shared_ptr<const column_list> columns{};
};

struct query_state {
  std::string sql;
  /// So much of it has no placeholder that is still to be bound.
  std::size_t bound_sql_size = 0;
  std::shared_ptr<const prepared_state> prepared;
  /// Its name, which it keeps alive.
  std::string_view prepared_name;
  parameter_list parameters;
  std::vector<wire_format> result_formats;
  std::optional<std::chrono::milliseconds> timeout;
  cursor_step cursor;
  /// For a COPY FROM STDIN: a SELECT to describe first, in the same transaction, or nothing.
  std::string column_probe;
  /// Statements to run first, in the same round trip and transaction. An error skips the rest.
  /// Not for a script, a pipeline or a COPY FROM STDIN.
  std::vector<query_state> preceding;
  /// The same, to run after the last row. Only for a statement that is run as a query.
  std::vector<query_state> following;
  /// For one of those: gets its result, even if a later one fails. A throw closes the connection.
  std::function<void(const result&)> on_result;
  /// For one of those: the server is to answer at once, since the next statement may wait.
  bool is_urgent = false;
  /// For a script or a pipeline, whose rows are otherwise dropped.
  bool wants_rows = false;
  /// It may end a transaction that a guard holds, which the user's own SQL may not.
  bool speaks_for_guard = false;
  /// The caller's own value, for the handlers that trace the statement.
  std::any context;
};

/// Empty unless the query runs a prepared statement.
inline std::span<const fixed_type> fixed_types(const query_state& query) noexcept {
  return query.prepared ? parameter_types(*query.prepared) : std::span<const fixed_type>{};
}

}  // namespace pgflume::detail
