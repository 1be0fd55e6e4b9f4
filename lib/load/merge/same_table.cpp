#include "load/merge/same_table.hpp"

#include "load/merge/sql_text.hpp"

namespace pgflume::transfer {
namespace {

// Plain SQL has no RAISE, but the error of a cast quotes its value, in any language.
constexpr const char* not_a_boolean = "pgflume: another table";

}  // namespace

std::string is_same_table(const target_name& name) {
  return "(case when " + dollar_quoted(name.identity) +
         "::pg_catalog.regclass::pg_catalog.oid = '" + std::to_string(name.id) +
         "' then 'true' else '" + not_a_boolean + "' end)::pg_catalog.bool";
}

void check_same_table(const server_error& cause, const target_name& name) {
  const diagnostic& fields = cause.fields();
  if (fields.source_function != "boolin" || fields.message.find(not_a_boolean) == std::string::npos)
    return;
  throw error{name.identity +
              " is no longer the table that the load locked: a schema was renamed meanwhile"};
}

}  // namespace pgflume::transfer
