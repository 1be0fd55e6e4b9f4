#include "session/request.hpp"

#include <algorithm>
#include <functional>

#include <pgflume/error.hpp>

namespace pgflume::session {
namespace {

inline void expect(plan& planned, std::initializer_list<reply> replies) {
  for (const reply each : replies) planned.replies.push_back(each);
}

// As short as says the same: one code stands for all columns, and none for text.
std::span<const wire_format> shortest(std::span<const wire_format> formats) {
  if (formats.empty()) return formats;
  if (std::adjacent_find(formats.begin(), formats.end(), std::not_equal_to{}) != formats.end()) {
    return formats;
  }
  return formats.first(formats.front() == wire_format::text ? 0 : 1);
}

// By the time that the server announces a COPY, a write inside it may have committed.
void refuse_client_copy(std::string_view sql) {
  if (kind_of(sql) != statement_kind::copy || !is_client_copy(sql)) return;
  throw usage_error{
      "COPY TO STDOUT and COPY FROM STDIN cannot run as a query, so this one was not sent: "
      "select the rows, or load them with copy_in(), instead"};
}

void encode_aside(const detail::query_state& query, session_facts facts, wire::write_buffer& out,
                  plan& planned) {
  refuse_client_copy(query.sql);
  refuse_named_composites(query.parameters);
  if (!query.prepared) {
    refuse_unused_parameters(query.sql, query.parameters.types.size(), facts.strings);
    out.parse({}, query.sql, query.parameters.types);
    expect(planned, {reply::parsed});
  }
  out.bind(query.prepared ? query.prepared_name : "", query.parameters,
           shortest(query.result_formats));
  out.describe(wire::target::portal);
  out.execute();
  if (query.is_urgent) out.flush();
  expect(planned, {reply::bound, reply::described, reply::completed});
}

// An error in a later statement must undo the earlier ones. Outside a transaction block, a
// procedure could commit them, and a first statement such as VACUUM would commit itself.
bool needs_own_block(const request& wanted) {
  if (wanted.goal == purpose::pipeline)
    return kind_of(wanted.query.sql) == statement_kind::procedure;
  const std::vector<detail::query_state>& all = wanted.query.preceding;
  if (wanted.goal != purpose::several || all.size() < 2) return false;
  bool has_procedure = false;
  for (const detail::query_state& each : all) {
    const statement_kind kind = kind_of(each.sql);
    has_procedure |= kind == statement_kind::procedure;
    if (kind != statement_kind::begin) continue;
    if (!has_procedure) return false;
    throw usage_error{"nothing was sent: a pipeline's BEGIN must come before its CALL or DO"};
  }
  return has_procedure || kind_of(all.front().sql) == statement_kind::other;
}

void plan_commit(const request& wanted, session_facts facts, plan& planned) {
  using enum detail::commit_point;
  const detail::query_state& query = wanted.query;
  const detail::commit_point commits = wanted.use.commits;
  planned.holds_commit = planned.has_savepoint = planned.is_procedure = false;
  if (wanted.goal == purpose::pipeline) {
    planned.holds_commit = commits != with_statement;
  } else if (commits != with_statement && facts.is_idle && query.preceding.empty() &&
             query.following.empty()) {
    const statement_kind kind = kind_of(query.sql);
    planned.holds_commit =
        commits != after_last_row_unless_select || kind != statement_kind::select;
    planned.is_procedure = kind == statement_kind::procedure;
    // Statements of other kinds, such as VACUUM, may refuse to run in a transaction block.
    planned.has_savepoint = commits == after_range &&
                            (kind == statement_kind::select || kind == statement_kind::write ||
                             kind == statement_kind::other_query);
  }
  planned.needs_columns = planned.holds_commit && wanted.use.needs_columns;
  planned.has_own_block = planned.has_savepoint || (facts.is_idle && needs_own_block(wanted));
}

void encode_bind(const request& wanted, wire::write_buffer& out, plan& planned) {
  const detail::query_state& query = wanted.query;
  const std::span<const wire_format> formats = formats_to_bind(wanted);
  const bool parses = wanted.cached == cache_use::parses;
  if (wanted.spares_transaction) encode_command("savepoint pgflume_probe", out, planned.replies);
  if (wanted.statement.empty() || parses) {
    out.parse(wanted.statement, query.sql, query.parameters.types);
    expect(planned, {reply::parsed});
  }
  // Bind fails on a wrong count with no word of the columns, so ask for them ahead of it.
  const bool counts = formats.size() > 1 && !wanted.known_columns;
  if (counts) planned.formats_to_count.assign(formats.begin(), formats.end());
  if (counts || parses) {
    out.describe(wire::target::statement, wanted.statement);
    expect(planned,
           {reply::parameters_described, counts ? reply::described : reply::described_for_nothing});
  }
  out.bind(wanted.statement, query.parameters, formats, query.cursor.portal);
  expect(planned, {reply::own_bound});
  if (wanted.spares_transaction)
    encode_command("release savepoint pgflume_probe", out, planned.replies);
  if (counts || wanted.known_columns) return;
  out.describe(wire::target::portal, query.cursor.portal);
  expect(planned, {reply::described});
}

void encode_run(const request& wanted, session_facts facts, wire::write_buffer& out,
                plan& planned) {
  const detail::query_state& query = wanted.query;
  // One Query message costs the server a tenth of a round trip less than the five below. For a
  // lone SELECT with no parameters and text results, the two mean the same.
  if (wanted.statement.empty() && query.parameters.types.empty() && query.preceding.empty() &&
      query.following.empty() && !planned.has_row_limit && !planned.holds_commit &&
      formats_to_bind(wanted).empty() && is_lone_select(query.sql)) {
    out.query(query.sql);
    return expect(planned, {reply::described_if_any, reply::completed, reply::ready});
  }
  if (wanted.statement.empty() || wanted.cached == cache_use::parses) {
    refuse_unused_parameters(query.sql, query.parameters.types.size(), facts.strings);
  }
  if (!query.cursor.columns) encode_bind(wanted, out, planned);
  out.execute(query.cursor.portal, query.cursor.rows);
  expect(planned, {reply::completed});
  planned.following = query.following.size();
  for (const detail::query_state& each : query.following) encode_aside(each, facts, out, planned);
  planned.holds_commit ? out.flush() : out.sync();
  expect(planned, {reply::ready});
}

void encode_description(const request& wanted, wire::write_buffer& out, plan& planned) {
  if (wanted.spares_transaction) encode_command("savepoint pgflume_probe", out, planned.replies);
  if (wanted.goal == purpose::prepare || wanted.statement.empty()) {
    out.parse(wanted.statement, wanted.query.sql, wanted.query.parameters.types);
    expect(planned, {reply::parsed});
  }
  out.describe(wire::target::statement, wanted.statement);
  expect(planned, {reply::parameters_described, reply::described});
  if (wanted.spares_transaction)
    encode_command("release savepoint pgflume_probe", out, planned.replies);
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

std::span<const wire_format> formats_to_bind(const request& wanted) {
  // Where the columns' order is unknown, binary is at worst refused, and text could be rounded.
  static constexpr wire_format binary = wire_format::binary;
  if (!wanted.query.result_formats.empty()) return shortest(wanted.query.result_formats);
  if (!wanted.typed_formats.names.empty()) return {&binary, 1};
  return shortest(wanted.typed_formats.each);
}

// The command runs in a portal of its own, so that the unnamed one stays.
void encode_command(std::string_view sql, wire::write_buffer& out, std::vector<reply>& replies) {
  constexpr std::string_view portal = "pgflume_command";
  out.parse({}, sql, {});
  out.bind({}, {}, {}, portal);
  out.execute(portal);
  out.close(wire::target::portal, portal);
  replies.insert(replies.end(),
                 {reply::parsed, reply::bound, reply::completed_for_nothing, reply::closed});
}

// The server accepts a surplus parameter that has a type, so `update t set n = $1` would run
// although the caller had forgotten its `where id = $2`.
void refuse_unused_parameters(std::string_view sql, std::size_t count, backslashes strings) {
  if (count > UINT16_MAX) return;  // That limit has an error of its own.
  const std::size_t unused = first_unused_parameter(sql, count, strings);
  if (unused == 0) return;
  throw usage_error{"the statement was not sent: it has a value for $" + std::to_string(unused) +
                    ", but its SQL has no such placeholder"};
}

void refuse_named_composites(const detail::parameter_list& parameters) {
  if (parameters.named.empty()) return;
  throw usage_error{
      "a struct with column_names is sent as a composite only by a statement that runs alone, "
      "since "
      "the names must be checked first: send a tuple in the order of the type"};
}

void encode(const request& wanted, session_facts facts, wire::write_buffer& out, plan& planned) {
  planned.goal = wanted.goal;
  planned.replies.clear();
  planned.formats_to_count.clear();
  planned.user_types = wanted.user_types;
  planned.wants_rows = wanted.query.wants_rows;
  planned.has_row_limit = wanted.query.cursor.rows != 0;
  planned.may_be_stale = wanted.cached == cache_use::reuses;
  for (const std::string& name : wanted.closing) {
    out.close(name.starts_with(portal_prefix) ? wire::target::portal : wire::target::statement,
              name);
    expect(planned, {reply::closed});
  }

  const bool is_copy = wanted.goal == purpose::copy_out || wanted.goal == purpose::copy_in;
  if (!is_copy && !planned.may_be_stale) refuse_client_copy(wanted.query.sql);
  plan_commit(wanted, facts, planned);
  // A pipeline's BEGIN goes with its first set, until which the request may be replaced.
  if (planned.has_own_block && wanted.goal != purpose::pipeline) {
    encode_command("begin", out, planned.replies);
    if (planned.has_savepoint) encode_command(range_savepoint_sql, out, planned.replies);
  }
  planned.preceding = wanted.query.preceding.size();
  planned.several = wanted.goal == purpose::several ? planned.preceding : 0;
  planned.following = 0;
  for (const detail::query_state& each : wanted.query.preceding)
    encode_aside(each, facts, out, planned);
  switch (wanted.goal) {
    case purpose::read_rows:
    case purpose::read_field:
    case purpose::execute:
    case purpose::commit:
      return encode_run(wanted, facts, out, planned);
    case purpose::prepare:
      refuse_parameters(wanted, "prepare() takes no parameters: give them to each run");
      [[fallthrough]];
    case purpose::describe:
      return encode_description(wanted, out, planned);
    case purpose::several:
    case purpose::reset:
      if (wanted.query.sql.empty()) {
        if (planned.has_own_block &&
            !ends_transaction(kind_of(wanted.query.preceding.back().sql))) {
          encode_command("commit", out, planned.replies);
        }
        out.sync();
        return expect(planned, {reply::ready});
      }
      [[fallthrough]];
    case purpose::script:
      if (planned.wants_rows) planned.preceding = SIZE_MAX;  // Each statement ends as those do.
      refuse_parameters(wanted, "a script cannot have parameters: execute its statements singly");
      out.query(wanted.query.sql);
      return expect(planned, {reply::many_completed});
    case purpose::pipeline:
      refuse_parameters(wanted, "execute_many() takes all parameters from its sets");
      planned.statement = wanted.statement;
      planned.formats_to_bind.clear();
      if (planned.wants_rows)
        std::ranges::copy(formats_to_bind(wanted), back_inserter(planned.formats_to_bind));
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
