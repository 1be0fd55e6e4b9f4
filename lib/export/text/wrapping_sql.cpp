// Writes the SQL that a text export puts around the user's statement and its columns.
#include "export/text/wrapping_sql.hpp"

#include <pgflume/identifier.hpp>

#include "base/remedy_text.hpp"
#include "base/sql_text.hpp"
#include "session/sql_shape.hpp"

namespace pgflume::exporter {
namespace {

using client::catalog_type;
using client::type_catalog;

// JSON has no way to tell a further dimension from an element's own brackets.
bool may_be_json_array(const catalog_type& type) {
  const types::family family = type.row->forms.kind;
  return type.shape == catalog_type::kind::array || family == types::family::json ||
         family == types::family::vector;
}

// A cast that came with a type need not be exact. hstore's is.
bool has_own_json(const catalog_type& type) {
  return type.has_json_cast && type.row->forms.kind != types::family::hstore;
}

// A condition under which `to_json()` loses something of the value. Empty if it never does.
std::string json_loss_sql(const type_catalog& types, oid type, const std::string& value,
                          int depth) {
  using kind = catalog_type::kind;
  if (type == detail::oids::jsonb) return "pg_catalog.jsonb_typeof(" + value + ") = 'null'";
  if (type == detail::oids::json) {
    return value + R"(::pg_catalog.text ~ $q$^null$|^\s|\s$|[\r\n]$q$)";
  }
  const catalog_type& node = types[type];
  if (node.shape == kind::domain) return json_loss_sql(types, node.parts[0].type, value, depth);
  std::string loss;
  if (node.shape == kind::composite) {
    for (const catalog_type::part& each : node.parts) {
      const std::string inner =
          json_loss_sql(types, each.type, '(' + value + ")." + quote_identifier(each.name), depth);
      if (!inner.empty()) loss.append(loss.empty() ? "" : " or ").append(inner);
    }
  } else if (node.shape == kind::array) {
    const oid element = node.parts[0].type;
    loss = "pg_catalog.array_lower(" + value + ", 1) <> 1 or pg_catalog.array_ndims(" + value +
           ") > 1";
    if (!may_be_json_array(types.base_of(element))) {
      loss += " and pg_catalog.replace(pg_catalog.array_dims(" + value + "), '[1:', '') like '%[%'";
    }
    const std::string name = 'e' + std::to_string(depth);
    if (const std::string inner = json_loss_sql(types, element, name, depth + 1); !inner.empty()) {
      loss += " or exists (select from (select pg_catalog.unnest(" + value + ") as " + name +
              ") as elements where " + inner + ')';
    }
  }
  return loss;
}

[[noreturn]] void refuse(const std::string& what) {
  throw usage_error{"the server's COPY cannot " + what + ": use " +
                    remedy_text("wire", "automatic") + " or " + remedy_text("wire", "text")};
}

}  // namespace

std::string select_around(std::string_view statement, const std::string& names,
                          const std::string& values) {
  const std::string sql{session::without_semicolons(statement)};
  // A subquery streams, but only the outermost WITH can hold a write.
  const std::size_t own_with = session::size_of_writing_with(sql);
  if (own_with == 0 && session::is_subquery(sql)) {
    // Without the OFFSET, a column's expression would run once for each time that `values` names
    // it.
    return "select " + values + " from (select * from (" + sql + "\n) as pgflume_query (" + names +
           ") offset 0) as pgflume_rows";
  }
  return (own_with == 0 ? "with" : sql.substr(0, own_with) + ',') + " pgflume_rows (" + names +
         ") as (" + sql.substr(own_with) + "\n) select " + values + " from pgflume_rows";
}

std::string exact_json_sql(const type_catalog& types, oid type, const std::string& value) {
  // Unlike a cast, format() always prints as COPY does. IS NULL would also take a row of NULLs.
  const std::string as_string = "pg_catalog.to_json(pg_catalog.format('%s', " + value + "))";
  if (types.holds(type, has_own_json)) {
    return "case when pg_catalog.num_nulls(" + value + ") = 0 then " + as_string + " end";
  }
  std::string as_json = "pg_catalog.to_json(" + value + ')';
  const std::string loss = json_loss_sql(types, type, value, 0);
  if (loss.empty()) return as_json;
  return "case when " + loss + " then " + as_string + " else " + as_json + " end";
}

void check_copy_can_run(const query& statement, const export_options& options) {
  if (options.output.format == file_format::jsonl) refuse("write JSON Lines");
  if (options.output.spreadsheet) refuse("write for a spreadsheet");
  if (options.fetch != fetch_mode::zero_copy)
    refuse("be fetched as a full result or as single rows");
  if (!detail::access::state(statement).parameters.types.empty()) refuse("take parameters");
  const std::string& sql = statement.sql();
  if (!session::is_subquery(sql) && !session::is_write(sql)) {
    refuse("run anything but SELECT, VALUES, TABLE, or a write with RETURNING");
  }
}

query copy_statement(const query& statement, const format_options& options) {
  std::string sql = "copy (";
  sql.append(session::without_semicolons(statement.sql())).append("\n) to stdout (format ");
  sql += options.format == file_format::binary ? "binary"
         : options.format == file_format::csv  ? "csv"
                                               : "text";
  const auto add_byte = [&](const char* option, const std::optional<char>& value) {
    if (value) sql.append(option).append(quote_literal({&*value, 1}));
  };
  add_byte(", delimiter ", options.delimiter);
  add_byte(", quote ", options.quote);
  add_byte(", escape ", options.escape);
  if (options.null) sql.append(", null ").append(quote_literal(*options.null));
  if (options.force_quote_all) {
    sql += ", force_quote *";
  } else if (!options.force_quote.empty()) {
    sql += ", force_quote (" + quoted_list(options.force_quote) + ')';
  }
  query copy{sql + ')'};
  detail::access::state(copy).timeout = detail::access::state(statement).timeout;
  return copy;
}

}  // namespace pgflume::exporter
