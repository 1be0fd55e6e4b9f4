// The machine's side of one statement run over many parameter sets. One Sync ends them all, so
// they share a transaction, and the client writes on without waiting for replies.
#include "session/machine.hpp"

namespace pgflume::session {

void machine::add_execution(const detail::parameter_list& parameters) {
  check_encoding(parameters);
  const wire::write_buffer::checkpoint before{out_};
  if (plan_.statement.empty() && (executions_ == 0 || parameters.types != parameter_types_)) {
    out_.parse({}, plan_.unparsed_sql, parameters.types);
    parameter_types_ = parameters.types;
  }
  out_.bind(plan_.statement, parameters, {});
  out_.execute();
  ++executions_;
}

void machine::end_data() {
  if (!wants_data_ || verdict_.stop != stop_reason::none) return;
  out_.sync();
  wants_data_ = false;
}

void machine::locate_in_pipeline(diagnostic& error) const {
  if (completions_ == executions_) return;  // A deferred constraint belongs to no one set.
  if (!error.context.empty()) error.context += '\n';
  error.context += "parameter set ";
  error.context += std::to_string(completions_ + 1);
}

}  // namespace pgflume::session
