// What each of the server's messages does to the machine.
#include <utility>

#include <pgflume/error.hpp>

#include "session/machine.hpp"
#include "wire/backend.hpp"

namespace pgflume::session {
namespace {

using wire::backend;

[[noreturn]] void throw_out_of_order(backend type) {
  throw protocol_error{"the server sent a " + std::string{wire::name_of(type)} + " out of order"};
}

void expect(wire::message message, backend type) {
  if (message.type != type) throw_out_of_order(message.type);
}

}  // namespace

std::optional<action> machine::handle(wire::message message) {
  switch (message.type) {
    case backend::notice:
      notice_ = wire::parse_diagnostic(message);
      return action::notice;
    case backend::parameter_status: {
      const wire::setting changed = wire::parse_setting(message);
      settings_.set(changed.name, changed.value);
      return std::nullopt;
    }
    case backend::notification:
      notifications_.push(wire::parse_notification(message));
      return std::nullopt;
    case backend::error:
      handle_error(message);
      return std::nullopt;
    default:
      return handle_reply(message);
  }
}

std::optional<action> machine::handle_reply(wire::message message) {
  switch (expected()) {
    case reply::parsed:
      expect(message, backend::parse_complete);
      break;
    case reply::closed:
      expect(message, backend::close_complete);
      break;
    case reply::parameters_described:
      expect(message, backend::parameter_description);
      parameter_types_ = wire::parse_parameter_types(message);
      verdict_.has_described_parameters = true;
      break;
    case reply::bound:
      expect(message, backend::bind_complete);
      break;
    case reply::own_bound:
      return handle_own_bind(message);
    case reply::described_for_nothing:
      if (message.type != backend::no_data) expect(message, backend::row_description);
      break;
    case reply::completed_for_nothing:
      expect(message, backend::command_complete);
      break;
    case reply::described_if_any:
      if (message.type != backend::row_description) {
        ++next_reply_;
        return handle_reply(message);
      }
      [[fallthrough]];
    case reply::described:
      ++next_reply_;
      return handle_description(message);
    case reply::many_completed:
      return handle_one_of_many(message);
    case reply::block_ended:
      handle_block_end(message);
      return std::nullopt;
    case reply::notified:
      throw_out_of_order(message.type);
    case reply::completed:
      return handle_statement_end(message);
    case reply::copy_started:
      expect(message, backend::copy_out_response);
      break;
    case reply::copy_in_started:
      expect(message, backend::copy_in_response);
      wants_data_ = true;
      break;
    case reply::copy_out_ended:
      if (message.type == backend::copy_data) return std::nullopt;
      expect(message, backend::copy_done);
      break;
    case reply::copy_in_refused:
      if (message.type == backend::ready_for_query) return std::nullopt;
      expect(message, backend::close_complete);
      break;
    case reply::ready:
      handle_ready(message);
      return std::nullopt;
  }
  ++next_reply_;
  return std::nullopt;
}

std::optional<action> machine::handle_own_bind(wire::message message) {
  expect(message, backend::bind_complete);
  verdict_.has_bound = true;
  ++next_reply_;
  const bool is_due = plan_.may_be_stale && is_described_ && verdict_.stop == stop_reason::none;
  return is_due ? std::optional{action::described} : std::nullopt;
}

std::optional<action> machine::handle_statement_end(wire::message message) {
  if (wants_data_) throw_out_of_order(message.type);
  verdict_.is_suspended = plan_.has_row_limit && message.type == backend::portal_suspended;
  if (!verdict_.is_suspended && !handle_completion(message)) return std::nullopt;
  ++next_reply_;
  has_preceded_ = is_preceding();
  if (has_preceded_) return action::preceded;
  if (plan_.following > 0) {
    plan_.preceding = std::exchange(plan_.following, 0);
    own_progress_ = std::exchange(verdict_.progress, {});
    columns_.reset();
  }
  return std::nullopt;
}

std::optional<action> machine::handle_description(wire::message message) {
  if (message.type != backend::no_data) {
    expect(message, backend::row_description);
    const std::span<const wire_format> formats =
        is_preceding() ? std::span<const wire_format>{} : plan_.formats_to_count;
    columns_ = recent_columns_.read(message, settings_, formats, plan_.user_types);
    if (!formats.empty() && formats.size() != columns_->size()) {
      verdict_.client_failure = std::make_exception_ptr(
          type_error{"the result has " + std::to_string(columns_->size()) +
                     " columns, but the call reads " + std::to_string(formats.size())});
      return std::nullopt;
    }
  } else if (!plan_.needs_columns) {
    return std::nullopt;
  }
  is_described_ = !is_preceding();
  // A stopped query runs on to its end: its cancel must not wait for the caller.
  if (verdict_.stop != stop_reason::none || is_preceding()) return std::nullopt;
  if (plan_.may_be_stale && !verdict_.has_bound) return std::nullopt;
  return action::described;
}

std::optional<action> machine::handle_one_of_many(wire::message message) {
  switch (message.type) {
    case backend::row_description:
      return plan_.wants_rows ? handle_description(message) : std::nullopt;
    case backend::data_row:
      if (returns_rows()) handle_completion(message);
      return std::nullopt;
    case backend::parameter_description:
    case backend::no_data:
      if (!plan_.wants_rows) throw_out_of_order(message.type);
      return message.type == backend::no_data ? handle_description(message) : std::nullopt;
    case backend::parse_complete:
    case backend::bind_complete:
    case backend::copy_data:
    case backend::copy_done:
      return std::nullopt;
    case backend::ready_for_query:
      if (wants_data_ || completions_ < executions_) throw_out_of_order(message.type);
      handle_ready(message);
      return std::nullopt;
    default:
      const std::uint64_t rows_before = verdict_.progress.rows;
      if (!handle_completion(message)) return std::nullopt;
      ++completions_;
      if (plan_.goal == purpose::pipeline && !returns_rows()) verdict_.progress.rows += rows_before;
      has_preceded_ = is_preceding() && message.type != backend::empty_query;
      return has_preceded_ ? std::optional{action::preceded} : std::nullopt;
  }
}

bool machine::handle_completion(wire::message message) {
  if (message.type == backend::data_row && returns_rows()) {
    wire::throw_malformed(message.type, "row " + std::to_string(verdict_.progress.rows + 1) +
                                            " does not consist of " +
                                            std::to_string(columns_->size()) + " fields");
  }
  if (message.type == backend::copy_in_response || message.type == backend::copy_out_response) {
    refuse_copy(message.type);
    return false;
  }
  if (message.type == backend::empty_query) return true;

  expect(message, backend::command_complete);
  const wire::command_tag tag = wire::parse_command_tag(message);
  verdict_.progress.command.clear();
  verdict_.progress.command += tag.command;
  if (!returns_rows()) verdict_.progress.rows = tag.rows();
  return true;
}

void machine::refuse_copy(backend response) {
  if (response == backend::copy_out_response) {
    fail(std::make_exception_ptr(usage_error{
        "a COPY TO STDOUT started on the server, and its rows were dropped: select them instead"}));
    if (expected() == reply::completed)
      expect_instead({reply::copy_out_ended, reply::completed, reply::ready});
    return;
  }
  verdict_.client_failure = std::make_exception_ptr(
      usage_error{"a COPY FROM STDIN started on the server, and was failed for lack of data"});
  out_.copy_fail("the client has no data to send");
  if (plan_.goal == purpose::script) return;
  wants_data_ = plan_.holds_commit = false;
  // The COPY swallows the Sync already sent, unless it fails before reading. So one ReadyForQuery
  // or two may come, and the reply to a Close marks the last.
  out_.sync();
  out_.close(wire::target::portal);
  out_.sync();
  expect_instead({reply::copy_in_refused, reply::ready});
}

void machine::handle_error(wire::message message) {
  diagnostic fields = wire::parse_diagnostic(message);
  if (fields.severity == "FATAL" || fields.severity == "PANIC" || expected() == reply::notified) {
    throw connection_error{std::move(fields)};
  }
  locate_in_pipeline(fields);
  end_data_after_error();
  if (!verdict_.server_failure) verdict_.server_failure = std::move(fields);
  if (expected() != reply::copy_in_refused) expect_instead({reply::ready});
}

void machine::handle_ready(wire::message message) {
  expect(message, backend::ready_for_query);
  if (own_progress_) verdict_.progress = *own_progress_;
  const connection_state before = std::exchange(state_, wire::parse_state(message));
  if (before != connection_state::idle && state_ == connection_state::idle) ++transactions_ended_;
  ++next_reply_;
  if (plan_.has_own_block && state_ != connection_state::idle) return end_own_block();
  // An interrupted query must not leave its transaction able to commit, even if the server won the
  // race.
  if (verdict_.interrupted() && !verdict_.aborted_by_client &&
      state_ == connection_state::in_transaction) {
    abort_transaction();
    expect_instead({reply::ready});
  }
}

void machine::expect_instead(std::initializer_list<reply> replies) {
  plan_.replies = replies;
  next_reply_ = 0;
}

}  // namespace pgflume::session
