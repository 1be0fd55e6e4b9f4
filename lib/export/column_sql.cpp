#include "export/column_sql.hpp"

#include <array>

#include <pgflume/detail/oids.hpp>

namespace pgflume::transfer {
namespace {

struct naming_type {
  oid type;
  const char* catalog = nullptr;
  const char* schema_column = nullptr;
};

constexpr auto naming_types = std::to_array<naming_type>({
    {24, "pg_proc", "pronamespace"},          // regproc
    {2202, "pg_proc", "pronamespace"},        // regprocedure
    {2203, "pg_operator", "oprnamespace"},    // regoper
    {2204, "pg_operator", "oprnamespace"},    // regoperator
    {2205, "pg_class", "relnamespace"},       // regclass
    {2206, "pg_type", "typnamespace"},        // regtype
    {3734, "pg_ts_config", "cfgnamespace"},   // regconfig
    {3769, "pg_ts_dict", "dictnamespace"},    // regdictionary
    {4191, "pg_collation", "collnamespace"},  // regcollation
    {4089},                                   // regnamespace
    {4096},                                   // regrole
});

const naming_type* find_naming_type(oid type) noexcept {
  for (const naming_type& each : naming_types) {
    if (each.type == type) return &each;
  }
  return nullptr;
}

// JSON has no way to tell a further dimension from an element's own brackets.
bool may_be_json_array(const type_tree& types, oid type) {
  namespace oids = detail::oids;
  const type_node& node = types[type];
  if (node.shape == type_node::kind::domain) return may_be_json_array(types, node.parts[0].type);
  return node.shape == type_node::kind::array || type == oids::json || type == oids::jsonb ||
         type == oids::int2vector || type == oids::oidvector;
}

// A condition under which `to_json()` loses something of the value. Empty if it never does.
std::string json_loss_sql(const type_tree& types, oid type, const std::string& value, int depth) {
  using kind = type_node::kind;
  if (type == detail::oids::jsonb) return "pg_catalog.jsonb_typeof(" + value + ") = 'null'";
  if (type == detail::oids::json) {
    return value + R"(::pg_catalog.text ~ $q$^null$|^\s|\s$|[\r\n]$q$)";
  }
  const type_node& node = types[type];
  if (node.shape == kind::domain) return json_loss_sql(types, node.parts[0].type, value, depth);
  std::string loss;
  if (node.shape == kind::composite) {
    for (const type_node::part& each : node.parts) {
      const std::string inner =
          json_loss_sql(types, each.type, '(' + value + ")." + each.name, depth);
      if (!inner.empty()) loss.append(loss.empty() ? "" : " or ").append(inner);
    }
  } else if (node.shape == kind::array) {
    const oid element = node.parts[0].type;
    loss = "pg_catalog.array_lower(" + value + ", 1) <> 1 or pg_catalog.array_ndims(" + value +
           ") > 1";
    if (!may_be_json_array(types, element)) {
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

}  // namespace

bool is_catalog_name(oid type) noexcept { return find_naming_type(type) != nullptr; }

bool is_name_in_schema(oid type) noexcept {
  const naming_type* const found = find_naming_type(type);
  return found != nullptr && found->catalog != nullptr;
}

std::string qualified_name_sql(oid type, const std::string& value) {
  const naming_type& named = *find_naming_type(type);
  const std::string text = value + "::pg_catalog.text";
  return std::string{"coalesce((select prefix from (select "} + named.schema_column +
         "::pg_catalog.regnamespace::pg_catalog.text || '.' from pg_catalog." + named.catalog +
         " where oid = " + value + "::pg_catalog.oid) as found (prefix) " +
         "where prefix not in ('pg_catalog.', 'public.') and not pg_catalog.starts_with(" + text +
         ", prefix)), '') || " + text;
}

std::string exact_json_sql(const type_tree& types, oid type, const std::string& value) {
  // Unlike a cast, format() always prints as COPY does. IS NULL would also take a row of NULLs.
  const std::string as_string = "pg_catalog.to_json(pg_catalog.format('%s', " + value + "))";
  if (types.holds(type, [](const type_node& node) { return node.has_own_json; })) {
    return "case when pg_catalog.num_nulls(" + value + ") = 0 then " + as_string + " end";
  }
  std::string as_json = "pg_catalog.to_json(" + value + ')';
  const std::string loss = json_loss_sql(types, type, value, 0);
  if (loss.empty()) return as_json;
  return "case when " + loss + " then " + as_string + " else " + as_json + " end";
}

}  // namespace pgflume::transfer
