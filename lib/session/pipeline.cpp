// The machine's side of exchanges in which the client writes on without waiting for replies: a
// load, and one statement run over many parameter sets, which share one Sync and so a transaction.
#include <algorithm>

#include "session/machine.hpp"

namespace pgflume::session {

void machine::add_execution(const detail::parameter_list& parameters) {
  check_encoding(parameters);
  refuse_named_composites(parameters);
  const wire::write_buffer::checkpoint before{out_};
  std::vector<reply> begun;
  if (plan_.has_own_block && executions_ == 0) encode_command("begin", out_, begun);
  if (plan_.statement.empty() &&
      (executions_ == 0 || !std::ranges::equal(parameters.types, parameter_types_))) {
    refuse_unused_parameters(plan_.unparsed_sql, parameters.types.size(), strings());
    out_.parse({}, plan_.unparsed_sql, parameters.types);
    parameter_types_.assign(parameters.types.begin(), parameters.types.end());
  }
  const bool describes = plan_.wants_rows && executions_ == 0;
  const bool counts = describes && plan_.formats_to_bind.size() > 1;
  if (counts) {
    plan_.formats_to_count = plan_.formats_to_bind;
    out_.describe(wire::target::statement, plan_.statement);
  }
  out_.bind(plan_.statement, parameters, plan_.formats_to_bind);
  if (describes && !counts) out_.describe(wire::target::portal);
  out_.execute();
  plan_.replies.insert(plan_.replies.end() - 1, begun.begin(), begun.end());
  ++executions_;
}

void machine::add_copy_data(std::string_view bytes) {
  if (!wants_data_) return;
  const wire::write_buffer::checkpoint before{out_};
  out_.copy_data(bytes);
  verdict_.row_bytes += bytes.size();
}

void machine::end_data() {
  if (!wants_data_ || verdict_.stop != stop_reason::none) return;
  const wire::write_buffer::checkpoint before{out_};
  if (plan_.goal == purpose::copy_in) {
    out_.copy_done();
  } else {
    plan_.holds_commit ? out_.flush() : out_.sync();
  }
  wants_data_ = false;
}

void machine::abort_data() {
  if (plan_.goal != purpose::copy_in) return abort_transaction();
  verdict_.aborted_by_client = true;
  wants_data_ = false;
  out_.copy_fail("the client did not finish the load");
}

// After an error in the extended protocol, the server skips every message up to a Sync.
void machine::end_data_after_error() {
  const bool was_sending = std::exchange(wants_data_, false);
  const bool is_probing = expected() == reply::parsed || expected() == reply::parameters_described;
  const bool is_skipping = plan_.goal == purpose::copy_in ? is_probing : was_sending;
  if (is_skipping && !plan_.holds_commit) out_.sync();
}

void machine::locate_in_pipeline(diagnostic& error) const {
  // A deferred constraint belongs to no one set or statement.
  const bool is_set = plan_.goal == purpose::pipeline && completions_ != executions_;
  if (!is_set && (plan_.several == 0 || plan_.preceding == 0)) return;
  if (!error.context.empty()) error.context += '\n';
  error.context += is_set ? "parameter set " : "pipeline statement ";
  error.context += std::to_string((is_set ? completions_ : plan_.several - plan_.preceding) + 1);
}

}  // namespace pgflume::session
