#include "export/exact_settings.hpp"

#include <algorithm>
#include <array>

#include "jobs/client_settings.hpp"

namespace pgflume::transfer {
namespace {

constexpr std::string_view encoding_setting = "client_encoding";

}  // namespace

exact_settings::exact_settings(connection& db) {
  // "ISO" alone keeps the order of day and month in which the query's own dates are read.
  constexpr std::array<change, 5> remedies{{{"DateStyle", "ISO"},
                                            {"IntervalStyle", "postgres"},
                                            {"extra_float_digits", "3"},
                                            {"bytea_output", "hex"},
                                            {encoding_setting, "UTF8"}}};
  const row is_unsafe = db.fetch_one(
      R"(
select pg_catalog.current_setting('DateStyle') not like 'ISO%' as "DateStyle",
  pg_catalog.current_setting('IntervalStyle') not in ('postgres', 'iso_8601') as "IntervalStyle",
  pg_catalog.current_setting('extra_float_digits')::pg_catalog.int4 < 1 as extra_float_digits,
  pg_catalog.current_setting('bytea_output') <> 'hex' as bytea_output,
  pg_catalog.current_setting('client_encoding') <> 'UTF8'
    and pg_catalog.current_setting('server_encoding') <> 'SQL_ASCII' as client_encoding)");
  for (const change& remedy : remedies) {
    if (is_unsafe[remedy.name].as<bool>() && !is_set_by_user(db, remedy.name)) {
      changes_.push_back(remedy);
    }
  }
}

bool exact_settings::changes_encoding() const noexcept {
  return std::any_of(changes_.begin(), changes_.end(),
                     [](const change& each) { return each.name == encoding_setting; });
}

std::string exact_settings::sql_to_apply() const {
  std::string sql;
  for (const change& each : changes_) {
    sql.append("set local ").append(each.name).append(" = '").append(each.value).append("';");
  }
  return sql;
}

std::string exact_settings::sql_to_undo() const {
  std::string sql;
  for (const change& each : changes_) sql.append("set local ").append(each.name) += " to default;";
  return sql;
}

}  // namespace pgflume::transfer
