#include "format/arrow/field.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <pgflume/detail/oids.hpp>
#include <pgflume/error.hpp>

#include "format/json_text.hpp"

namespace pgflume::format::arrow {
namespace {

namespace oids = detail::oids;

struct mapping {
  oid type;
  kind values;
};

// These travel in binary, which no setting shapes.
constexpr auto binary_types = std::to_array<mapping>({{oids::boolean, kind::boolean},
                                                      {oids::int2, kind::int16},
                                                      {oids::int4, kind::int32},
                                                      {oids::int8, kind::int64},
                                                      {oids::oid_type, kind::uint32},
                                                      {oids::float4, kind::float32},
                                                      {oids::float8, kind::float64},
                                                      {oids::date, kind::date},
                                                      {oids::time, kind::time},
                                                      {oids::timestamp, kind::timestamp},
                                                      {oids::timestamptz, kind::timestamp_utc},
                                                      {oids::interval, kind::interval},
                                                      {oids::uuid, kind::uuid},
                                                      {oids::bytea, kind::binary}});

bool is_string(oid type) {
  return type == oids::text || type == oids::varchar || type == oids::bpchar;
}

// Parquet takes no scale below 0 or above the precision, so those widen the decimal.
void choose_decimal(field& chosen) {
  const std::int32_t modifier = chosen.source.value_modifier - 4;
  if (modifier < 0) return;
  const int precision = modifier >> 16;
  const int scale = ((modifier & 0x7ff) ^ 0x400) - 0x400;
  chosen.scale = std::max(scale, 0);
  chosen.precision = std::max(precision - scale, 0) + chosen.scale;
  if (chosen.precision <= decimal256_digits) chosen.values = kind::decimal;
}

field own_field(const sql_column& column, const std::string& encoding, arrow_interval intervals) {
  field chosen{.source = column, .is_list = column.is_array};
  const oid type = column.value_type;
  for (const mapping& each : binary_types) {
    if (each.type != type) continue;
    const bool in_parts = type == oids::interval && intervals == arrow_interval::parts;
    chosen.values = in_parts ? kind::interval_parts : each.values;
    chosen.wire = wire_format::binary;
  }
  if (type == oids::json || type == oids::jsonb) chosen.values = kind::json;
  if (type == oids::numeric) choose_decimal(chosen);
  // Spares both sides the quoting.
  if (column.is_array && is_string(type)) chosen.wire = wire_format::binary;
  chosen.checks_utf8 = encoding != "UTF8" || !(is_string(type) || chosen.values == kind::json);
  return chosen;
}

void apply(const arrow_cast& cast, field& chosen) {
  if (cast.type == arrow_cast_type::text) {
    chosen = {.source = chosen.source};
    return;
  }
  if (chosen.source.value_type != oids::numeric) {
    throw usage_error{"only a numeric can be cast to a decimal or a double, and the column \"" +
                      cast.column + "\" is " + chosen.source.type_name + ": cast it in the SQL"};
  }
  chosen.values = cast.type == arrow_cast_type::decimal ? kind::decimal : kind::numeric_as_float64;
  chosen.precision = cast.precision;
  chosen.scale = cast.scale;
}

}  // namespace

void check_options(const arrow_options& options) {
  // With a row of at most 1 GiB, this keeps every offset within 32 bits.
  if (options.batch_bytes == 0 || options.batch_bytes > std::size_t{1} << 30) {
    throw usage_error{"batch_bytes is from 1 to 1 GiB, not " + std::to_string(options.batch_bytes)};
  }
  std::set<std::string> named;
  for (const arrow_cast& cast : options.casts) {
    if (!named.insert(cast.column).second) {
      throw usage_error{"the column \"" + cast.column + "\" is cast more than once"};
    }
    if (cast.type == arrow_cast_type::decimal &&
        (cast.precision < 1 || cast.precision > decimal256_digits || cast.scale < 0 ||
         cast.scale > cast.precision)) {
      throw usage_error{"the decimal for the column \"" + cast.column +
                        "\" needs a precision from 1 to 76, and a scale from 0 to that"};
    }
  }
}

std::vector<field> choose_fields(const std::vector<sql_column>& columns,
                                 const std::string& encoding, const arrow_options& options) {
  if (encoding != "UTF8" && encoding != "SQL_ASCII") {
    throw usage_error{"Arrow's text is UTF-8, but the client encoding is " + encoding +
                      ": connect with client_encoding=UTF8"};
  }
  std::vector<field> fields;
  for (const sql_column& column : columns) {
    if (find_invalid_utf8(column.name + ' ' + column.type_name) != std::string_view::npos) {
      throw value_error{"the name of column " + std::to_string(fields.size() + 1) +
                        ", or of its type, is not UTF-8, which Arrow needs"};
    }
    field& chosen = fields.emplace_back(own_field(column, encoding, options.intervals));
    for (const arrow_cast& cast : options.casts) {
      if (cast.column == column.name) apply(cast, chosen);
    }
  }
  return fields;
}

}  // namespace pgflume::format::arrow
