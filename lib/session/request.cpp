#include "session/request.hpp"

#include <pgflume/error.hpp>

#include "session/sql_shape.hpp"

namespace pgflume::session {
namespace {

// One Query message costs the server a tenth of a round trip less than the five of the extended
// protocol. For a lone SELECT with no parameters and text results, the two mean the same.
bool is_plain_select(const request& wanted) {
  const detail::query_state& query = wanted.query;
  return wanted.goal != purpose::describe && query.parameters.types.empty() &&
         query.result_formats.empty() && is_lone_select(query.sql);
}

}  // namespace

void encode(const request& wanted, wire::write_buffer& out, std::vector<reply>& replies) {
  const detail::query_state& query = wanted.query;
  // By the time that the server announces a COPY, a write inside it may have committed.
  if (is_client_copy(query.sql)) {
    throw usage_error{
        "COPY TO STDOUT and COPY FROM STDIN cannot run as a query, so this one was not sent: "
        "select or insert the rows instead"};
  }
  if (is_plain_select(wanted)) {
    out.query(query.sql);
    replies = {reply::described_if_any, reply::completed, reply::ready};
    return;
  }
  out.parse({}, query.sql, query.parameters.types);
  replies.push_back(reply::parsed);

  if (wanted.goal == purpose::describe) {
    out.describe(wire::target::statement);
    replies.insert(replies.end(), {reply::parameters_described, reply::described});
  } else {
    out.bind({}, query.parameters, query.result_formats);
    out.describe(wire::target::portal);
    out.execute();
    replies.insert(replies.end(), {reply::bound, reply::described, reply::completed});
  }
  out.sync();
  replies.push_back(reply::ready);
}

}  // namespace pgflume::session
