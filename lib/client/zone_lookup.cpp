#include "client/zone_lookup.hpp"

#include <pgflume/detail/row_reader.hpp>
#include <pgflume/types.hpp>

namespace pgflume::client {
namespace {

std::string offset_sql(const std::string& moment) {
  return "pg_catalog.date_part('timezone', pg_catalog.to_timestamp(" + moment + "))";
}

// The server lists no changes of offset. This finds the steps that have one, and halves each down
// to a second. The first row holds the offsets at the two ends. The LIMIT keeps the planner's
// estimate from setting off JIT, and no zone comes near it.
std::string zone_changes_sql() {
  return "with recursive spans (low, width, before) as ("
         "(select low, $3::pg_catalog.int8, " +
         offset_sql("low") +
         " from (select pg_catalog.generate_series($1::pg_catalog.int8, $2::pg_catalog.int8, "
         "$3::pg_catalog.int8)) as steps (low) where " +
         offset_sql("low") + " <> " + offset_sql("low + $3") +
         " limit 2000) union all select low + case when " + offset_sql("low + width / 2") +
         " = before then width / 2 else 0 end, width / 2, before from spans where width > 1) "
         "select low + 1, before::pg_catalog.int4, " +
         offset_sql("low + 1") +
         "::pg_catalog.int4 from spans where width = 1 union all select $1 - 1, " +
         offset_sql("-2e11") + "::pg_catalog.int4, " + offset_sql("$2") +
         "::pg_catalog.int4 order by 1";
}

}  // namespace

std::shared_ptr<const types::zone_offsets> look_up_zone(connection& db, std::string_view zone) {
  using types::zone_offsets;
  // A rule that is spelled out, as in `AAA1BBB,J10,J11`, can change twice within a step.
  if (zone.find(',') != std::string_view::npos) return nullptr;
  std::vector<zone_offsets::change> rows;
  db.for_each({zone_changes_sql(), zone_offsets::start_of(zone_offsets::first_year),
               zone_offsets::start_of(zone_offsets::end_year), zone_offsets::step},
              [&](std::int64_t moment, std::int32_t before, std::int32_t after) {
                rows.push_back({moment, before, after});
              });
  const zone_offsets::change ends = rows.at(0);
  auto found = zone_offsets::from(ends.before, std::span{rows}.subspan(1), ends.after);
  return found ? std::make_shared<const zone_offsets>(std::move(*found)) : nullptr;
}

}  // namespace pgflume::client
