// Sends a range of records to a table as one statement, in binary or as text.
#include "load/send/record_sender.hpp"

#include <pgflume/codecs/integers.hpp>

#include "base/remedy_text.hpp"
#include "load/plan/computed_columns.hpp"

namespace pgflume::load {
namespace {

using clock = detail::job_state::clock;

// Rows are encoded in slices. Slices start small, since the server is idle during the first.
constexpr std::size_t first_slice = std::size_t{4} << 10;
// A slice of this size is encoded before the server has emptied the socket.
constexpr std::size_t largest_slice = std::size_t{64} << 10;
// An INSERT's error names no row, so it can be traced only while all its records are held.
constexpr std::size_t most_staged_bytes = std::size_t{8} << 20;
constexpr std::size_t most_table_columns = 1600;

/// Adds its lifetime to one of a job's times.
class stopwatch {
 public:
  stopwatch(detail::job_state& job, std::chrono::nanoseconds job_stats::*time)
      : job_(job), time_(time) {}
  stopwatch(const stopwatch&) = delete;
  stopwatch& operator=(const stopwatch&) = delete;
  ~stopwatch() {
    job_stats spent;
    spent.*time_ = clock::now() - start_;
    job_.add(spent);
  }

 private:
  detail::job_state& job_;
  std::chrono::nanoseconds job_stats::*time_;
  clock::time_point start_ = clock::now();
};

/// Runs one COPY FROM STDIN. Destroying it before `finish()` fails the transaction.
class running_copy {
 public:
  running_copy(connection& db, client::table_copy command, const std::string& session_encoding)
      : db_(db), command_(std::move(command)) {
    constexpr const char* set_encoding =
        "select pg_catalog.set_config('client_encoding', $1, true)";
    query statement{command_.sql()};
    // The server reads the strings of a binary COPY in the session's encoding.
    if (command_.format == wire_format::binary && !command_.encoding.empty()) {
      const std::string encoding = std::exchange(command_.encoding, {});
      const query converting{"select pg_catalog.convert_to($1, $2)", command_.sql(), encoding};
      statement = db.fetch_one(converting.with_result_formats({wire_format::binary}))[0].bytes();
      db.execute({set_encoding, encoding});
      restoring_.emplace(set_encoding, session_encoding);
    }
    sending_.emplace(detail::access::state(db), detail::purpose::copy_in,
                     detail::access::state(statement));
  }

  /// Returns when the rows are sent. It throws any error that has come, even if `rows` is empty.
  void send(std::string_view rows) {
    constexpr std::size_t most_at_once = std::size_t{256} << 10;
    do {
      const std::string_view some = rows.substr(0, most_at_once);
      command_.add(*sending_, some);
      sending_->wait();
      rows.remove_prefix(some.size());
    } while (!rows.empty());
  }

  std::uint64_t finish() {
    command_.end(*sending_);
    const std::uint64_t copied = sending_->finish().rows;
    if (restoring_) db_.execute(*restoring_);
    return copied;
  }

 private:
  connection& db_;
  client::table_copy command_;
  std::optional<query> restoring_;
  std::optional<detail::blocking_exchange> sending_;
};

bool may_have_absences(const open_input& input) noexcept {
  return input.layout.format == file_format::jsonl && !input.layout.columns.empty();
}

// Finds the first of these records that leaves out a field at one of `places`, or else `end`.
std::size_t find_absence(record_place first, std::size_t end, std::span<const std::size_t> places) {
  if (places.empty()) return end;
  for (; first.index < end; ++first.index) {
    const std::span<const format::input_field> fields = first.fields();
    if (std::ranges::any_of(places, [&](std::size_t at) { return fields[at].is_absent; })) break;
  }
  return first.index;
}

// `rows` are the COPY data of the records from `next` on. Each gains a first field, for a staging
// table: a '1' for each absent field and a '0' for each other, or NULL if none is absent.
std::string with_absence_lists(std::string_view rows, wire_format format, record_place next) {
  std::string out;
  out.reserve(rows.size() + rows.size() / 2);
  std::string absences;
  for (std::size_t size = 0; !rows.empty(); rows.remove_prefix(size), ++next.index) {
    const std::span<const format::input_field> fields = next.fields();
    absences.clear();
    if (std::ranges::any_of(fields, &format::input_field::is_absent)) {
      for (const format::input_field& field : fields) absences += field.is_absent ? '1' : '0';
    }
    if (format == wire_format::text) {
      size = rows.find('\n') + 1;
      out.append(absences).append(absences.empty() ? "\\N\t" : "\t").append(rows.substr(0, size));
      continue;
    }
    size = 2;
    for (const format::input_field& field : fields)
      size += 4 + (field.is_null ? 0 : detail::load_big_endian<std::uint32_t>(&rows[size]));
    detail::append_network_order(static_cast<std::int16_t>(fields.size() + 1), out);
    detail::append_network_order(absences.empty() ? -1 : static_cast<std::int32_t>(absences.size()),
                                 out);
    out.append(absences).append(rows.substr(2, size - 2));
  }
  return out;
}

}  // namespace

bool record_sender::can_convert(const open_input& input) const {
  return wire_ == wire_mode::automatic && target.takes_binary && !input.is_binary() &&
         target.behaviour.needs_one_statement().empty() &&
         input.layout.encoding == target.client_encoding;
}

// Gives null unless the server has worked out what these records need for a binary COPY.
server_values* record_sender::ask_server(recent_records& recent, std::uint64_t first,
                                         std::uint64_t limit) {
  const std::shared_ptr<const open_input> input = recent[first].owner->input;
  watch_for_absences(*input, recent[first]);
  // Computed columns gain nothing from it if their rows need an INSERT anyway.
  if (target.computed.empty() ? input->encoder.can_send_binary()
                              : on_conflict_ != conflict_action::fail || lists_absences_)
    return nullptr;
  if (!values_ || !values_->input().is_like(*input)) values_.emplace(db, target, input);
  const stopwatch timed{job_, &job_stats::waiting_for_server};
  return values_->cover(recent, first, limit, check_) ? &*values_ : nullptr;
}

row_tally record_sender::send_best(recent_records& recent, std::uint64_t first, std::uint64_t limit,
                                   std::uint64_t shortest_run) {
  const open_input& input = recent[first].input();
  if (!can_convert(input)) return send(recent, first, limit, input.own_format());
  if (first < text_until_) {
    return send(recent, first, std::min(limit, text_until_), wire_format::text);
  }
  server_values* const values = ask_server(recent, first, limit);
  if (values != nullptr) {
    limit = std::min(limit, values->end());
  } else if (!input.encoder.can_send_binary()) {
    return send(recent, first, limit, wire_format::text);
  }
  row_tally stored = send(recent, first, limit, wire_format::binary, values);
  if (met_text_only_value_) {
    const bool is_soon =
        first == text_until_ && reached_ - first < std::max(shortest_run, statement_cost);
    text_run_ = std::clamp<std::uint64_t>(is_soon ? text_run_ * 4 : 0, shortest_run, 1U << 20);
    text_until_ = reached_ + text_run_;
  }
  return stored;
}

row_tally record_sender::send_all(recent_records& recent) {
  row_tally stored;
  for (std::uint64_t first = recent.begin(); wait_for(recent, first); first = reached_)
    stored += send(recent, first, UINT64_MAX, recent[first].input().own_format());
  return stored;
}

staging_table& record_sender::stage() {
  return staging ? *staging : staging.emplace(db, target, on_conflict_);
}

// Rows that are staged anyway list their absent fields from the start, if a column is left for it.
// Looking to the end of the batch spares most inputs with absent fields a second statement.
void record_sender::watch_for_absences(const open_input& input, record_place first) {
  watched_.clear();
  if (may_have_absences(input)) watched_ = stage().minds_absence_of(input.layout);
  const std::size_t end = first.owner != nullptr ? first.owner->size() : 0;
  has_met_absence_ |= find_absence(first, end, watched_) < end;
  const bool has_room = input.layout.columns.size() < most_table_columns;
  lists_absences_ = !watched_.empty() && (has_met_absence_ || (always_stages() && has_room));
  if (!lists_absences_) return;
  watched_.clear();
  if (has_room) return;
  throw usage_error{input.name + ": an object lacks a key, and with 1,600 columns there is no " +
                    "room to say which: give every object all keys, or leave one out with " +
                    remedy_text("input.omitted")};
}

// Gives the COPY data of the next slice, which is valid until the next call.
std::string_view record_sender::encode(record_place from, std::uint64_t most, wire_format format,
                                       server_values* values) {
  const stopwatch timed{job_, &job_stats::converting};
  const format::record_batch& batch = from.owner->batch;
  const std::size_t limit =
      from.index + std::min<std::uint64_t>(most, from.owner->size() - from.index);
  std::size_t last = from.index;
  std::size_t bytes = 0;
  for (; last < limit && bytes < slice_size_; ++last) bytes += batch.records[last].raw.size();
  const std::string_view frames{batch.records[from.index].raw.data(), bytes};
  const std::string_view last_frame = batch.records[last - 1].raw;
  // A framed record has no absent field, and frames with no gap between them need no copy.
  const bool is_ready = batch.is_framed && format == wire_format::binary && values == nullptr &&
                        !lists_absences_ &&
                        frames.data() + bytes == last_frame.data() + last_frame.size();
  const std::size_t absence = find_absence(from, last, watched_);
  met_absence_ = absence < last;
  last = absence;
  slice_size_ = std::min(2 * slice_size_, largest_slice);
  rows_.clear();
  std::size_t end = last;
  if (values != nullptr) {
    end = values->append_binary(from, last, reached_, rows_);
  } else if (format == wire_format::text) {
    from.input().encoder.append_text(batch, from.index, last, rows_);
  } else if (!is_ready) {
    end = from.input().encoder.append_binary(batch, from.index, last, rows_);
  }
  if (lists_absences_) rows_ = with_absence_lists(rows_, format, from);
  met_text_only_value_ = end < last;
  reached_ += end - from.index;
  // A record that is sent again is no progress.
  if (reached_ > counted_) job_.add({.rows = reached_ - std::exchange(counted_, reached_)});
  return is_ready ? frames : rows_;
}

// Chooses the table that the COPY fills, and creates it if it is a staging table.
client::table_copy record_sender::prepare_copy(const open_input& input, wire_format format,
                                               const server_values* values) {
  for (const unshielded_default& each : target.unshielded) {
    const std::vector<format::table_column> given = stored_columns(input.layout, target);
    if (std::ranges::count(given, each.column, &format::table_column::name) == 0) each.refuse();
  }
  client::table_copy command{.table = target.identity, .format = format};
  if (input.layout.encoding != target.client_encoding) command.encoding = input.layout.encoding;
  is_staged_ =
      lists_absences_ || always_stages() || (format == wire_format::binary && !target.takes_binary);
  if (is_staged_) command.table = "pg_temp." + stage().prepare(input.layout, lists_absences_);
  // The staging table is made even so, lest a load's refusals and privileges depend on its size.
  if (values != nullptr && !target.computed.empty()) is_staged_ = false;
  if (is_staged_) return command;
  command.table = target.identity;
  command.columns = names_of((values != nullptr ? values->as_sent() : input).layout.columns);
  command.freezes = freezes;
  command.condition = is_same_table(target.name);
  return command;
}

row_tally record_sender::send(recent_records& recent, std::uint64_t first, std::uint64_t limit,
                              wire_format format, server_values* values) try {
  const std::shared_ptr<const open_input> input = recent[first].owner->input;
  std::optional<running_copy> copy;
  const std::function<void()> while_idle = [&] {
    check_();
    if (copy) copy->send({});
  };
  reached_ = first;
  slice_size_ = first_slice;
  met_text_only_value_ = met_absence_ = false;
  watch_for_absences(*input, recent[first]);
  // A short staging table is also faster to join, since it stays in the server's memory.
  const bool stays_short =
      (always_stages() ? !target.behaviour.has_deferrable_triggers : lists_absences_) &&
      target.computed.empty() && target.behaviour.needs_one_statement().empty();
  std::size_t bytes_held = 0;
  while (!met_text_only_value_ && !met_absence_ && reached_ < limit &&
         recent.wait_for(reached_, while_idle)) {
    check_();
    const record_place next = recent[reached_];
    if (!next.input().is_like(*input)) break;
    // CSV and JSON Lines can share a statement, but it began with no watch for absent fields.
    if (may_have_absences(next.input()) && !may_have_absences(*input)) break;
    if (stays_short && next.index == 0) {
      if (bytes_held >= most_staged_bytes) break;
      bytes_held += next.owner->footprint();
    }
    const std::string_view slice = encode(next, limit - reached_, format, values);
    if (reached_ == first) return {};
    const stopwatch timed{job_, &job_stats::waiting_for_server};
    if (!copy) copy.emplace(db, prepare_copy(*input, format, values), target.client_encoding);
    copy->send(slice);
  }
  const stopwatch timed{job_, &job_stats::waiting_for_server};
  const std::uint64_t copied = copy->finish();
  return is_staged_ ? stage().merge(copied, turn) : row_tally{.inserted = copied};
} catch (const server_error& cause) {
  check_same_table(cause, target.name);
  throw;
}

void record_sender::send_nothing(const recent_records& recent) try {
  const open_input* const input = recent.latest_input().get();
  if (input == nullptr || input->layout.columns.empty()) return;
  watch_for_absences(*input, {});
  running_copy{db, prepare_copy(*input, wire_format::text), target.client_encoding}.finish();
  if (is_staged_) stage().merge(0, turn);
} catch (const server_error& cause) {
  check_same_table(cause, target.name);
  throw;
}

refusal record_sender::refusal_in(const server_error& cause) const {
  const std::string& filled = is_staged_ && staging ? staging->bare_name() : target.name.bare;
  copy_position position = position_of(cause.fields(), filled, target);
  if (!is_about_data(cause.fields(), position)) throw;
  return {cause.fields(), std::move(position)};
}

}  // namespace pgflume::load
