#include "client/type_catalog.hpp"

#include <pgflume/detail/row_reader.hpp>
#include <pgflume/types.hpp>

namespace pgflume::client {
namespace {

using kind = catalog_type::kind;

// A row for each part of each type, or one with the part 0. A level of nesting goes on as one
// array, whose size the planner does not know, or its estimate would set off JIT. Each subquery
// reads one catalog, and OFFSET keeps it so, since a join takes longer to plan than all of this
// takes to run.
constexpr const char* types_sql = R"(
parts (whole, part, part_number, part_name, part_modifier) as (
  select 0::pg_catalog.oid, pg_catalog.unnest(array(select type from wanted)), 0, '' collate "C", -1
  union
  select t.oid, found.*
  from (select pg_catalog.array_agg(part) from (table parts) as level) as latest (ids), lateral (
    select oid, typtype, typbasetype, typelem, typrelid from pg_catalog.pg_type
    where oid = any (ids) offset 0) as t, lateral (
    select case typtype when 'd' then typbasetype
      when 'r' then (select rngsubtype from pg_catalog.pg_range where rngtypid = t.oid)
      when 'm' then (select rngtypid from pg_catalog.pg_range where rngmultitypid = t.oid)
      else (select oid from pg_catalog.pg_type where oid = t.typelem and typarray = t.oid)
      end, 0, '', -1
    union all
    select atttypid, attnum, attname::pg_catalog.text, atttypmod from pg_catalog.pg_attribute
    where attrelid = typrelid and attnum > 0 and not attisdropped) as found)
select * from wanted full join (
  select oid as type_id, typcategory::pg_catalog.text as category,
    case when typelem = part and typtype <> 'd' then 'a' else typtype::pg_catalog.text end as shape,
    typdelim::pg_catalog.text as delimiter, typnotnull as refuses_null, typtypmod as base_modifier,
    typsend::pg_catalog.oid <> 0 as can_send, typreceive::pg_catalog.oid <> 0 as can_receive,
    oid >= 16384 and exists (
      select from pg_catalog.pg_cast where castsource = p.oid
        and casttarget = 'pg_catalog.json'::pg_catalog.regtype offset 0) as has_json_cast,
    case when oid >= 16384 and typtype = 'b' and part is null then (
      select (select extname from pg_catalog.pg_extension where oid = refobjid) || '.' || typname
      from pg_catalog.pg_depend
      where classid = 'pg_catalog.pg_type'::pg_catalog.regclass and objid = p.oid
        and deptype = 'e') end as name_in_extension,
    coalesce(part, 0) as part, part_number, part_modifier, )";

constexpr const char* names_sql = R"(
    part_name, pg_catalog.format_type(oid, null) as plain_name,
    coalesce(pg_catalog.pg_get_expr(typdefaultbin, 0), pg_catalog.quote_literal(typdefault))
      as default_sql)";
constexpr const char* no_names_sql = "part_name, '' as plain_name, '' as default_sql";

constexpr const char* types_end_sql = R"(
  from parts, lateral (select * from pg_catalog.pg_type where oid = whole offset 0) as p
) as types on false
order by place, part_number)";

catalog_type read_catalog_type(row_view row) {
  const auto text = [&](std::string_view name) { return std::string{row[name].bytes()}; };
  const auto id = row["type_id"].as<oid>();
  const std::string in_extension = text("name_in_extension");
  return {.id = id,
          .shape = static_cast<kind>(text("shape")[0]),
          .row = in_extension.empty() ? &types::row_of(id) : &types::extension_row(in_extension),
          .name = text("plain_name"),
          .category = text("category")[0],
          .delimiter = text("delimiter")[0],
          .can_send = row["can_send"].as<bool>(),
          .can_receive = row["can_receive"].as<bool>(),
          .has_json_cast = row["has_json_cast"].as<bool>(),
          .is_not_null = row["refuses_null"].as<bool>(),
          .modifier = row["base_modifier"].as<std::int32_t>(),
          .default_sql = text("default_sql")};
}

}  // namespace

std::string type_catalog::sql(std::string_view wanted_sql, wording words) {
  return "with recursive wanted as (" + std::string{wanted_sql} + ")," + types_sql +
         (words == wording::without_names ? "'' as " : "") +
         (words == wording::with_names ? names_sql : no_names_sql) + types_end_sql;
}

bool type_catalog::add(row_view row) {
  if (row["type_id"].is_null()) return false;
  const auto [found, is_new] = types_.try_emplace(row["type_id"].as<oid>());
  if (is_new) found->second = read_catalog_type(row);
  if (const auto part = row["part"].as<oid>(); part != 0) {
    found->second.parts.push_back(
        {part, row["part_name"].as<std::string>(), row["part_modifier"].as<std::int32_t>()});
  }
  return true;
}

const catalog_type& type_catalog::operator[](oid type) const {
  static const catalog_type plain;
  const auto found = types_.find(type);
  return found != types_.end() ? found->second : plain;
}

const catalog_type& type_catalog::base_of(oid type) const {
  const catalog_type& found = (*this)[type];
  return found.shape == kind::domain ? base_of(found.parts[0].type) : found;
}

std::set<oid> type_catalog::all_in(oid type) const {
  std::set<oid> all;
  for (std::vector<oid> left{type}; !left.empty();) {
    const oid next = left.back();
    left.pop_back();
    if (!all.insert(next).second) continue;
    for (const catalog_type::part& each : (*this)[next].parts) left.push_back(each.type);
  }
  return all;
}

types::type_tree type_catalog::tree_of(oid type, std::int32_t modifier) const {
  using shape = types::type_tree::kind;
  const catalog_type& found = (*this)[type];
  types::type_tree tree{.declared = type, .modifier = modifier};
  if (!found.can_send || !found.can_receive) return tree;
  switch (found.shape) {
    case kind::domain:
      tree = tree_of(found.parts[0].type, modifier == -1 ? found.modifier : modifier);
      tree.declared = type;
      return tree;
    case kind::enumeration:
      // A label is received as a name is.
      tree.scalar = detail::oids::name;
      return tree;
    case kind::array:
      if ((*this)[found.parts[0].type].delimiter != ',') return tree;
      tree.shape = shape::array;
      break;
    case kind::range:
      tree.shape = shape::range;
      break;
    case kind::multirange:
      tree.shape = shape::multirange;
      break;
    case kind::composite:
      tree.shape = shape::composite;
      break;
    default:
      tree.scalar = found.row->id;
      if (found.row->forms.kind != types::family::embedding) {
        if (tree.scalar == 0) tree.extension = &found.row->forms;
        return tree;
      }
      tree.shape = shape::embedding;
      tree.parts.push_back({.scalar = detail::oids::float4});
      return tree;
  }
  for (const catalog_type::part& each : found.parts) {
    tree.parts.push_back(tree_of(each.type, tree.shape == shape::array ? modifier : each.modifier));
  }
  if (tree.parts.empty()) tree.shape = shape::scalar;
  return tree;
}

oid type_catalog::built_in_base_of(oid type) const {
  const catalog_type& base = base_of(type);
  if (base.id < types::first_unlisted_oid) return base.id;
  return base.shape == kind::array ? detail::oids::array_of(base_of(base.parts[0].type).id) : 0;
}

}  // namespace pgflume::client
