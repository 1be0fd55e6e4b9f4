// The wire reader and the state machine. An input is four bytes (the request, the size of a read,
// when and why to stop, the limit on a message), and then all that a server sends.
#include <array>
#include <string>

#include <pgflume/error.hpp>

#include "fuzz/wire_checks.hpp"
#include "session/machine.hpp"

namespace pgflume::fuzz {
namespace {

using session::action;
using session::purpose;

struct request_kind {
  purpose goal;
  const char* sql;
  std::vector<wire_format> formats{};
};

// record.py makes the same requests, in the same order.
const std::array<request_kind, 12>& request_kinds() {
  static const std::array<request_kind, 12> kinds{{
      {purpose::read_rows, "select 1"},
      {purpose::read_rows, "show all"},
      {purpose::read_rows, "select 1, 2", {wire_format::binary, wire_format::text}},
      {purpose::execute, "call p()"},
      {purpose::commit, "commit"},
      {purpose::describe, "select 1"},
      {purpose::prepare, "select 1"},
      {purpose::script, "select ';'; /* and */ select $$2$$"},
      {purpose::pipeline, "select $1"},
      {purpose::copy_out, "copy t to stdout"},
      {purpose::copy_in, "copy t from stdin"},
      {purpose::await_notification, ""},
  }};
  return kinds;
}

struct scenario {
  const request_kind& kind;
  /// 0 for a message at a time.
  std::size_t read_size;
  /// The step at which to stop the exchange, in all but the last two bits, which say why.
  std::uint32_t stop;
  std::size_t limit;
};

/// Repeats a request for as long as the server's bytes last, and notes all that a caller sees.
class conversation {
 public:
  conversation(const scenario& how, std::string_view stream)
      : how_(how), stream_(stream), protocol_(how.limit) {
    query_.sql = how.kind.sql;
    if (how.kind.goal == purpose::copy_in) query_.column_probe = "table t";
  }

  std::string run() {
    try {
      for (int exchanges = 0; exchanges < 8 && exchange(); ++exchanges) conclude();
    } catch (const connection_error& error) {
      seen_ += error.what();
    }
    return seen_;
  }

 private:
  bool exchange() {
    const bool prepares = how_.kind.goal == purpose::prepare;
    const std::vector<std::string> closing(prepares ? 1 : 0, "old");
    protocol_.start({how_.kind.goal, query_, {how_.kind.formats}, prepares ? "new" : "", closing});
    rows_ = 0;
    server_failed_ = false;
    for (;;) {
      require(++steps_ < step_limit_, "the machine never spins");
      if (steps_ == how_.stop >> 2) protocol_.stop(session::stop_reason(how_.stop & 3));
      const action next = protocol_.next();
      if (next == action::done) return true;
      if (next == action::transfer && !transfer()) return false;
      if (next == action::notice) seen_ += protocol_.notice().message;
      if (next == action::deliver) take(protocol_.batch());
      if (next == action::produce) produce();
    }
  }

  bool transfer() {
    const std::string_view unsent = protocol_.output().unsent();
    for (std::string_view rest = unsent; !rest.empty(); rest.remove_prefix(whole_message(rest))) {
      require(whole_message(rest) != 0, "the client sends whole messages");
    }
    protocol_.output().consume(unsent.size());
    if (!unsent.empty() && protocol_.wants_data()) return true;
    if (stream_.empty()) return false;

    const std::size_t size = how_.read_size == 0 ? whole_message(stream_) : how_.read_size;
    const std::span<char> space = protocol_.input_space();
    last_read_ = stream_.substr(0, std::min(size == 0 ? stream_.size() : size, space.size()));
    stream_.remove_prefix(last_read_.copy(space.data(), space.size()));
    protocol_.received(last_read_.size());
    server_failed_ = server_failed_ || last_read_.front() == 'E';
    return true;
  }

  void produce() {
    if (how_.kind.goal == purpose::copy_in) {
      protocol_.add_copy_data("1\n");
    } else {
      detail::parameter_list parameters;
      parameters.add(0, wire_format::text, "1");
      protocol_.add_execution(parameters);
    }
    if (++produced_ % 2 == 0) protocol_.end_data();
  }

  void take(batch_view batch) {
    require(protocol_.outcome().stop == session::stop_reason::none, "no row follows a stop");
    const char* message = detail::access::message(batch);
    seen_.append(message, batch.size_bytes());
    rows_ += batch.size();
    if (how_.kind.goal == purpose::copy_out) return;
    for (const row_view row : batch) {
      message = detail::access::message(row);
      require(is_row_of({message, detail::message_size(message)}, row.size()),
              "a delivered row has its description's fields");
    }
  }

  void conclude() {
    const bool by_message = how_.read_size == 0 && how_.kind.goal != purpose::await_notification;
    require(!by_message || last_read_.starts_with('Z'), "only ReadyForQuery ends an exchange");
    while (const auto received = protocol_.notifications().take()) seen_ += received->payload;
    try {
      const summary done = protocol_.outcome().conclude();
      seen_ += done.command + std::to_string(done.rows);
      if (protocol_.outcome().stop != session::stop_reason::none) return;
      require(!by_message || !server_failed_, "an error is never a normal end");
      require(how_.kind.goal != purpose::read_rows || !protocol_.columns() || done.rows == rows_,
              "the summary counts the rows delivered");
    } catch (const error& failure) {
      seen_ += failure.what();
    }
  }

  const scenario& how_;
  std::string_view stream_;
  std::string_view last_read_;
  std::size_t step_limit_ = 4 * stream_.size() + 100;
  std::size_t steps_ = 0;
  std::size_t produced_ = 0;
  std::uint64_t rows_ = 0;
  bool server_failed_ = false;
  detail::query_state query_;
  session::machine protocol_;
  std::string seen_;
};

void check(std::string_view input) {
  const std::uint32_t request = take_number(input);
  if (request == request_kinds().size()) return check_read_buffer(input);
  scenario how{request_kinds()[request % request_kinds().size()], take_number(input),
               take_number(input), std::size_t{1} << (30 - take_number(input) % 28)};
  check_row_scan(input, how.limit);

  const std::string seen = conversation{how, input}.run();
  // What these do depends on when the client gets its turn.
  const purpose goal = how.kind.goal;
  if (how.stop >= 4 || goal == purpose::pipeline || goal == purpose::copy_in ||
      goal == purpose::await_notification) {
    return;
  }
  how.read_size = SIZE_MAX;
  require(conversation{how, input}.run() == seen, "how the bytes are split changes nothing");
}

}  // namespace
}  // namespace pgflume::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  pgflume::fuzz::check(pgflume::fuzz::as_text(data, size));
  return 0;
}
