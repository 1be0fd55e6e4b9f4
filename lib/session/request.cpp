#include "session/request.hpp"

#include <algorithm>
#include <functional>

#include <pgflume/error.hpp>

#include "session/sql_shape.hpp"

namespace pgflume::session {
namespace {

void expect(plan& planned, std::initializer_list<reply> replies) {
  planned.replies.insert(planned.replies.end(), replies);
}

// As short as says the same: one code stands for all columns, and none for text.
std::span<const wire_format> formats_to_bind(const request& wanted) {
  const std::span<const wire_format> formats =
      wanted.query.result_formats.empty() ? wanted.typed_formats : wanted.query.result_formats;
  if (std::adjacent_find(formats.begin(), formats.end(), std::not_equal_to{}) != formats.end()) {
    return formats;
  }
  return formats.first(formats.empty() || formats.front() == wire_format::text ? 0 : 1);
}

void encode_aside(const detail::query_state& query, wire::write_buffer& out, plan& planned) {
  out.parse({}, query.sql, query.parameters.types);
  out.bind({}, query.parameters, {});
  out.describe(wire::target::portal);
  out.execute();
  if (query.is_urgent) out.flush();
  expect(planned, {reply::parsed, reply::bound, reply::described, reply::completed});
}

void encode_run(const request& wanted, wire::write_buffer& out, plan& planned) {
  const detail::query_state& query = wanted.query;
  const std::span<const wire_format> formats = formats_to_bind(wanted);
  if (wanted.statement.empty()) {
    // One Query message costs the server a tenth of a round trip less than the five below. For a
    // lone SELECT with no parameters and text results, the two mean the same.
    if (query.parameters.types.empty() && formats.empty() && query.preceding.empty() &&
        query.following.empty() && is_lone_select(query.sql)) {
      out.query(query.sql);
      return expect(planned, {reply::described_if_any, reply::completed, reply::ready});
    }
    out.parse({}, query.sql, query.parameters.types);
    expect(planned, {reply::parsed});
  }
  if (formats.size() > 1) {
    // Bind fails on a wrong count with no word of the columns, so ask for them ahead of it.
    planned.formats_to_count.assign(formats.begin(), formats.end());
    out.describe(wire::target::statement, wanted.statement);
    out.bind(wanted.statement, query.parameters, formats);
    expect(planned, {reply::parameters_described, reply::described, reply::bound});
  } else {
    out.bind(wanted.statement, query.parameters, formats);
    out.describe(wire::target::portal);
    expect(planned, {reply::bound, reply::described});
  }
  out.execute();
  expect(planned, {reply::completed});
  planned.following = query.following.size();
  for (const detail::query_state& each : query.following) encode_aside(each, out, planned);
  out.sync();
  expect(planned, {reply::ready});
}

void encode_command(std::string_view sql, wire::write_buffer& out, plan& planned) {
  out.parse({}, sql, {});
  out.bind({}, {}, {});
  out.execute();
  expect(planned, {reply::parsed, reply::bound, reply::completed});
}

void encode_description(const request& wanted, wire::write_buffer& out, plan& planned) {
  if (wanted.spares_transaction) encode_command("savepoint pgflume_probe", out, planned);
  if (wanted.goal == purpose::prepare || wanted.statement.empty()) {
    out.parse(wanted.statement, wanted.query.sql, wanted.query.parameters.types);
    expect(planned, {reply::parsed});
  }
  out.describe(wire::target::statement, wanted.statement);
  expect(planned, {reply::parameters_described, reply::described});
  if (wanted.spares_transaction) encode_command("release savepoint pgflume_probe", out, planned);
  out.sync();
  expect(planned, {reply::ready});
}

// A Query needs no Sync, which a running COPY would swallow. It ends the probe's transaction too.
void encode_copy_in(const detail::query_state& query, wire::write_buffer& out, plan& planned) {
  if (!query.column_probe.empty()) {
    out.parse({}, query.column_probe, {});
    out.describe(wire::target::statement);
    expect(planned, {reply::parsed, reply::parameters_described, reply::described});
  }
  out.query(query.sql);
  expect(planned, {reply::copy_in_started, reply::completed, reply::ready});
}

void refuse_parameters(const request& wanted, const char* why) {
  if (!wanted.query.parameters.types.empty()) throw usage_error{why};
}

}  // namespace

void encode(const request& wanted, wire::write_buffer& out, plan& planned) {
  planned.goal = wanted.goal;
  planned.replies.assign(wanted.closing.size(), reply::closed);
  planned.formats_to_count.clear();
  for (const std::string& name : wanted.closing) out.close(wire::target::statement, name);

  // By the time that the server announces a COPY, a write inside it may have committed.
  const bool is_copy = wanted.goal == purpose::copy_out || wanted.goal == purpose::copy_in;
  if (!is_copy && is_client_copy(wanted.query.sql)) {
    throw usage_error{
        "COPY TO STDOUT and COPY FROM STDIN cannot run as a query, so this one was not sent: "
        "select the rows, or load them with copy_in(), instead"};
  }
  planned.preceding = wanted.query.preceding.size();
  planned.following = 0;
  for (const detail::query_state& each : wanted.query.preceding) encode_aside(each, out, planned);
  switch (wanted.goal) {
    case purpose::read_rows:
    case purpose::execute:
    case purpose::commit:
      return encode_run(wanted, out, planned);
    case purpose::prepare:
      refuse_parameters(wanted, "prepare() takes no parameters: give them to each run");
      [[fallthrough]];
    case purpose::describe:
      return encode_description(wanted, out, planned);
    case purpose::reset:
    case purpose::script:
      refuse_parameters(wanted, "a script cannot have parameters: execute its statements singly");
      out.query(wanted.query.sql);
      return expect(planned, {reply::many_completed});
    case purpose::pipeline:
      refuse_parameters(wanted, "execute_many() takes all parameters from its sets");
      planned.statement = wanted.statement;
      planned.unparsed_sql = wanted.statement.empty() ? wanted.query.sql : "";
      return expect(planned, {reply::many_completed});
    case purpose::copy_out:
      out.parse({}, wanted.query.sql, {});
      out.bind({}, {}, {});
      out.execute();
      out.sync();
      return expect(planned, {reply::parsed, reply::bound, reply::copy_started,
                              reply::copy_out_ended, reply::completed, reply::ready});
    case purpose::copy_in:
      return encode_copy_in(wanted.query, out, planned);
    case purpose::await_notification:
      return expect(planned, {reply::notified});
  }
}

}  // namespace pgflume::session
