#include "client/transaction_control.hpp"

#include <algorithm>

#include <pgflume/error.hpp>

namespace pgflume::detail {
namespace {

bool is_ending(std::string_view sql) noexcept {
  return session::ends_transaction(session::kind_of(sql));
}

bool has_ending(const session::request& wanted, session::backslashes strings) {
  const query_state& query = wanted.query;
  switch (wanted.goal) {
    case purpose::script:
      return std::ranges::any_of(session::statements_of(query.sql, strings), is_ending);
    case purpose::several:
      return !query.preceding.empty() && is_ending(query.preceding.back().sql);
    case purpose::read_rows:
    case purpose::read_field:
    case purpose::execute:
      return is_ending(query.sql);
    default:
      return false;
  }
}

}  // namespace

void refuse_partial_commit(const session::request& pipeline) {
  const std::vector<query_state>& all = pipeline.query.preceding;
  const bool ends_early =
      pipeline.goal == purpose::pipeline
          ? is_ending(pipeline.query.sql)
          : !all.empty() && std::any_of(all.begin(), all.end() - 1, [](const query_state& each) {
              return is_ending(each.sql);
            });
  if (!ends_early) return;
  throw usage_error{
      "nothing was sent: a pipeline takes effect whole or not at all, so only its last statement "
      "may commit or roll back"};
}

void refuse_ending_under_guard(const session::request& wanted, session::backslashes strings) {
  if (wanted.query.speaks_for_guard || !has_ending(wanted, strings)) return;
  throw usage_error{
      "nothing was sent: SQL cannot end the transaction of a guard or of transact(), so call the "
      "guard's commit() or rollback()"};
}

bool starts_with_rollback(const session::request& wanted) noexcept {
  if (wanted.goal == purpose::describe || wanted.goal == purpose::prepare) return false;
  const query_state& query = wanted.query;
  const session::statement_kind kind =
      session::kind_of(query.preceding.empty() ? query.sql : query.preceding.front().sql);
  return kind == session::statement_kind::rollback ||
         kind == session::statement_kind::rollback_to_savepoint;
}

}  // namespace pgflume::detail
