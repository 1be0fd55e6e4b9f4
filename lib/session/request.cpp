#include "session/request.hpp"

namespace pgflume::session {

void encode(const request& wanted, wire::write_buffer& out, std::vector<reply>& replies) {
  const detail::query_state& query = wanted.query;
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
