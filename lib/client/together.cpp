#include "client/together.hpp"

#include <utility>

#include "client/engine.hpp"

namespace pgflume::client {

using detail::access;

query preceded_by(const std::vector<query>& first, query last) {
  for (const query& each : first) access::state(last).preceding.push_back(access::state(each));
  return last;
}

query followed_by(query first, const std::vector<query>& last) {
  for (const query& each : last) access::state(first).following.push_back(access::state(each));
  return first;
}

query on_result(query statement, std::function<void(const result&)> take) {
  access::state(statement).on_result = std::move(take);
  return statement;
}

query for_guard(query statement) {
  access::state(statement).speaks_for_guard = true;
  return statement;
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
  if (const auto& take = access::state(last).on_result) take(running.preceding_results().back());
  return std::move(running.preceding_results());
}

void begin_in(connection& db, const transaction_options& options,
              const std::function<void(const query&)>& send, std::optional<transaction>& begun) {
  if (!access::state(db)) throw connection_error{"the connection is closed"};
  detail::transaction_scope scope{access::state(db), options};
  const query begin{scope.opening_sql()};
  const auto guard = [&] {
    scope.opened();
    return access::make<transaction>(std::move(scope));
  };
  try {
    send(begin);
  } catch (...) {
    if (db.state() != connection_state::idle) guard();  // Its end rolls back.
    throw;
  }
  begun.emplace(guard());
}

std::vector<result> begin_with(connection& db, const transaction_options& options,
                               std::vector<query> statements, std::optional<transaction>& begun) {
  std::vector<result> results;
  const auto send = [&](const query& begin) {
    statements.insert(statements.begin(), begin);
    results = fetch_together(db, std::move(statements));
  };
  begin_in(db, options, send, begun);
  results.erase(results.begin());
  return results;
}

}  // namespace pgflume::client
