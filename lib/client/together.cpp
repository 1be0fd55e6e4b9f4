#include "client/together.hpp"

#include <utility>

#include "client/engine.hpp"

namespace pgflume::client {

using detail::access;

query preceded_by(const std::vector<query>& first, query last) {
  for (const query& each : first) access::state(last).preceding.push_back(access::state(each));
  return last;
}

std::vector<result> fetch_together(connection& db, std::vector<query> statements) {
  query last = std::move(statements.back());
  statements.pop_back();
  last = preceded_by(statements, std::move(last));
  if (!access::state(db)) throw connection_error{"the connection is closed"};
  detail::blocking_exchange running{access::state(db), detail::purpose::read_rows,
                                    access::state(last)};
  while (running.wait() == detail::progress::rows) running.keep_batch();
  running.preceding_results().push_back(running.take_result());
  return std::move(running.preceding_results());
}

std::vector<result> begin_with(connection& db, const transaction_options& options,
                               std::vector<query> statements, std::optional<transaction>& begun) {
  if (!access::state(db)) throw connection_error{"the connection is closed"};
  detail::transaction_scope scope{access::state(db), options};
  statements.insert(statements.begin(), query{scope.opening_sql()});
  const auto guard = [&] {
    scope.opened();
    return access::make<transaction>(std::move(scope));
  };
  std::vector<result> results;
  try {
    results = fetch_together(db, std::move(statements));
  } catch (...) {
    if (db.state() != connection_state::idle) guard();  // Its end rolls back.
    throw;
  }
  begun.emplace(guard());
  results.erase(results.begin());
  return results;
}

}  // namespace pgflume::client
