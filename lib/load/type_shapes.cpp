#include "load/type_shapes.hpp"

#include <map>

#include <pgflume/detail/oids.hpp>

namespace pgflume::transfer {
namespace {

using format::type_shape;
namespace oids = detail::oids;

// A row for each part of the type, or one row if it has none.
constexpr const char* parts_sql = R"(
select proname::pg_catalog.text, coalesce(e.typdelim, ',')::pg_catalog.text,
  coalesce(atttypid, e.oid, t.typbasetype)::pg_catalog.int8, coalesce(attname, '')::pg_catalog.text
from pg_catalog.pg_type t join pg_catalog.pg_proc p on p.oid = t.typinput
  left join pg_catalog.pg_type e on e.oid = t.typelem and t.typtype <> 'd'
  left join pg_catalog.pg_attribute on attrelid = t.typrelid and attnum > 0 and not attisdropped
where t.oid = $1::pg_catalog.int8::pg_catalog.oid order by attnum)";

class shape_finder {
 public:
  explicit shape_finder(connection& db) : db_(db) {}

  type_shape shape_of(oid type) {
    if (type == oids::json || type == oids::jsonb) return {type_shape::json};
    if (type == oids::int2vector || type == oids::oidvector) return {type_shape::vector};
    const auto known = shapes_.find(type);
    if (known != shapes_.end()) return known->second;
    return shapes_.emplace(type, look_up(type)).first->second;
  }

 private:
  type_shape look_up(oid type) {
    type_shape shape;
    for (const row_view each : db_.fetch({parts_sql, std::int64_t{type}})) {
      const std::string_view input = each[0].bytes();
      const auto part = static_cast<oid>(each[2].as<std::int64_t>());
      if (input == "domain_in") return shape_of(part);
      if (input == "hstore_in") return {type_shape::hstore};
      if (input != "array_in" && input != "record_in") break;
      shape.kind = input == "array_in" ? type_shape::array : type_shape::composite;
      shape.delimiter = each[1].bytes().front();
      if (part != 0) shape.parts.emplace_back(shape_of(part)).name = each[3].bytes();
    }
    return shape;
  }

  connection& db_;
  std::map<oid, type_shape> shapes_;
};

}  // namespace

void read_type_shapes(connection& db, std::vector<format::table_column>& columns) {
  shape_finder finder{db};
  for (format::table_column& column : columns) {
    // Arrays, composites, and the category of JSON and of most extensions' types.
    if (std::string_view{"ACU"}.find(column.category) == std::string_view::npos) continue;
    column.shape = finder.shape_of(column.type);
  }
}

}  // namespace pgflume::transfer
