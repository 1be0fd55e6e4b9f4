#include "client/copy_in/field_plans.hpp"

#include <algorithm>

#include <pgflume/detail/field_reader.hpp>
#include <pgflume/detail/oids.hpp>
#include <pgflume/identifier.hpp>
#include <pgflume/types.hpp>

#include "base/encodings.hpp"
#include "types/type_table.hpp"

namespace pgflume::client {
namespace {

namespace oids = detail::oids;
using detail::field_plan;
using detail::field_route;
using detail::sent_type;

bool is_among(oid type, std::initializer_list<oid> types) noexcept {
  return std::find(types.begin(), types.end(), type) != types.end();
}

oid scalar_of(oid type) noexcept {
  const oid element = oids::element_of(type);
  return element == 0 ? type : element;
}

// The type that reads a column's text: its own, or for an array of a domain that of the base.
oid text_type_of(const table_column& column) noexcept {
  return column.built_in_type != 0 ? column.built_in_type : column.type;
}

// The server would round these without a word.
bool rounds(oid sent, oid target) noexcept {
  if (target == oids::float4)
    return is_among(sent, {oids::int4, oids::int8, oids::float8, oids::numeric});
  return target == oids::float8 && is_among(sent, {oids::int8, oids::numeric});
}

// The binary form of regclass and its kin is an OID, which names something else on another server.
bool is_same_everywhere(oid type) noexcept {
  return type < types::first_unlisted_oid &&
         types::family_of(scalar_of(type)) != types::family::object_name;
}

[[noreturn]] void refuse(const table_description& table, const table_column& column, oid sent,
                         std::string_view advice) {
  throw type_error{"column " + quote_identifier(column.name) + " of " + table.identity + " is " +
                   column.type_name + ", and cannot be loaded from " +
                   detail::sql_type_name(sent == 0 ? oids::array_of(oids::text) : sent) +
                   std::string{advice}};
}

void check_count(const table_description& table, std::size_t given) {
  if (given == table.columns.size() && given != 0) return;
  throw type_error{"the load fills " + std::to_string(table.columns.size()) + " columns of " +
                   table.identity + ", but its rows have " + std::to_string(given)};
}

field_route route_of(const sent_type& sent, const table_column& column) noexcept {
  if (!column.has_binary_input) return field_route::escaped;
  if (sent.is_always_null) return field_route::string;
  if (sent.has_binary && sent.type == column.type) return field_route::binary;
  const auto is_integer = [](oid type) { return types::family_of(type) == types::family::integer; };
  if (sent.has_binary && ((is_integer(sent.type) && is_integer(column.type)) ||
                          (sent.type == oids::float4 && column.type == oids::float8))) {
    return field_route::resized;
  }
  if (column.type == oids::jsonb) return field_route::jsonb;
  const bool is_string = column.category == 'E' ||
                         types::family_of(column.type) == types::family::string ||
                         is_among(column.type, {oids::name, oids::json});
  return is_string ? field_route::string : field_route::escaped;
}

field_plan plan_field(const table_description& table, const table_column& column,
                      const sent_type& sent) {
  const oid base = text_type_of(column);
  if (sent.type != base && (!types::keeps_value(sent.type, sent.dimensions, base) ||
                            rounds(scalar_of(sent.type), scalar_of(base)))) {
    refuse(table, column, sent.type, " exactly");
  }
  return {route_of(sent, column), base};
}

// One COPY has one format.
std::vector<field_plan> in_one_format(std::vector<field_plan> fields) {
  const auto needs_text = [](field_plan field) { return field.route == field_route::escaped; };
  if (std::any_of(fields.begin(), fields.end(), needs_text)) {
    for (field_plan& field : fields) field.route = field_route::escaped;
  }
  return fields;
}

field_plan plan_binary_view(const table_description& table, const table_column& column, oid sent) {
  const auto is_text = [](oid type) { return is_among(type, {oids::text, oids::varchar}); };
  if (!is_same_everywhere(sent)) {
    refuse(table, column, sent, " in binary, which differs between servers: fetch it as text");
  }
  if (sent != column.type && !(is_text(sent) && is_text(column.type))) {
    refuse(table, column, sent, " in binary: cast it in the source's query");
  }
  return {field_route::binary, column.type};
}

}  // namespace

table_description with_columns(const table_description& whole,
                               const std::vector<std::string>& wanted) {
  table_description table{whole.identity};
  for (const table_column& column : whole.columns) {
    if (wanted.empty() && !column.is_generated) table.columns.push_back(column);
  }
  for (const std::string& name : wanted) {
    const auto named = std::ranges::find(whole.columns, name, &table_column::name);
    if (named == whole.columns.end()) {
      throw usage_error{table.identity + " has no column named " + quote_identifier(name)};
    }
    table.columns.push_back(*named);
  }
  return table;
}

std::vector<field_plan> plan_values(const table_description& table,
                                    const std::vector<sent_type>& types) {
  check_count(table, types.size());
  std::vector<field_plan> fields;
  for (const sent_type& sent : types) {
    fields.push_back(plan_field(table, table.columns[fields.size()], sent));
  }
  return in_one_format(std::move(fields));
}

std::vector<field_plan> plan_views(const table_description& table, const column_list& source) {
  check_count(table, source.size());
  std::vector<field_plan> fields;
  for (const column& sent : source) {
    const table_column& column = table.columns[fields.size()];
    const oid type = sent.type_oid();
    if (sent.format() == wire_format::binary) {
      fields.push_back(plan_binary_view(table, column, type));
    } else if (scalar_of(type) == oids::float4 && scalar_of(text_type_of(column)) == oids::float8) {
      refuse(table, column, type, " exactly: cast it in the source's query");
    } else {
      // Another server's own types can't be compared, so their text stands for itself.
      const bool is_known = type < types::first_unlisted_oid;
      fields.push_back(
          plan_field(table, column, {is_known ? type : 0, oids::element_of(type) != 0}));
    }
  }
  const auto by_text = std::find_if(fields.begin(), fields.end(), [](field_plan field) {
    return field.route == field_route::escaped;
  });
  const auto is_binary = [](const column& sent) { return sent.format() == wire_format::binary; };
  if (by_text != fields.end() && std::any_of(source.begin(), source.end(), is_binary)) {
    const auto at = static_cast<std::size_t>(by_text - fields.begin());
    refuse(table, table.columns[at], source[at].type_oid(),
           " as text beside binary columns: fetch all columns in one format");
  }
  return in_one_format(std::move(fields));
}

void check_text_can_be_escaped(const std::string& encoding) {
  if (is_ascii_safe(encoding)) return;
  throw usage_error{"this load needs COPY text, which cannot be escaped in the client encoding " +
                    encoding + ": connect with client_encoding=UTF8"};
}

}  // namespace pgflume::client
