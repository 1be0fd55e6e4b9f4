#include "session/verdict.hpp"

#include <pgflume/error.hpp>

namespace pgflume::session {
namespace {

constexpr std::string_view query_canceled = "57014";

[[noreturn]] void throw_interruption(stop_reason stop, diagnostic fields,
                                     statement_outcome outcome) {
  fields.severity = "ERROR";
  fields.sqlstate = query_canceled;
  // The server's own words would blame the user for a timeout.
  fields.message =
      stop == stop_reason::timed_out ? "the query reached its timeout" : "the query was cancelled";
  if (outcome == statement_outcome::completed) {
    fields.detail = "The statement had already completed on the server.";
  }
  if (stop == stop_reason::timed_out) throw query_timeout_error{fields, outcome};
  throw cancelled_error{fields, outcome};
}

}  // namespace

summary verdict::conclude() const {
  if (client_failure) std::rethrow_exception(client_failure);
  if (aborted_by_client) {
    if (interrupted()) throw_interruption(stop, {}, statement_outcome::aborted);
    return {progress.rows, {}, statement_outcome::aborted};
  }
  if (!server_failure) {
    if (interrupted() && has_rows_for_caller)
      throw_interruption(stop, {}, statement_outcome::completed);
    if (is_commit && progress.command != "COMMIT") {
      throw rolled_back_error{
          "the transaction was rolled back, not committed: an earlier error had failed it"};
    }
    return progress;
  }
  if (server_failure->sqlstate != query_canceled || !cancel_wanted) {
    throw server_error{*server_failure};
  }
  if (interrupted()) throw_interruption(stop, *server_failure, statement_outcome::aborted);
  return {progress.rows, {}, statement_outcome::aborted};
}

}  // namespace pgflume::session
