// Sends a range of records to a table as one statement, in binary or as text.
#pragma once

#include <functional>

#include "client/copy_in/table_copy.hpp"
#include "load/plan/merge/merge.hpp"
#include "load/send/recent_records.hpp"
#include "load/send/record_errors.hpp"
#include "load/send/server_values.hpp"

namespace pgflume::load {

/// A statement costs the server about as much as this many rows.
inline constexpr std::uint64_t statement_cost = 200;

class record_sender {
 public:
  /// `check` throws once the load should stop.
  record_sender(connection& link, const load_target& table, conflict_action on_conflict,
                wire_mode wire, detail::job_state& job, std::function<void()> check)
      : db(link),
        target(table),
        on_conflict_(on_conflict),
        wire_(wire),
        job_(job),
        check_(std::move(check)) {}

  /// Whether every record goes by way of a staging table.
  bool always_stages() const noexcept {
    return on_conflict_ != conflict_action::fail || !target.computed.empty();
  }
  /// Whether `recent` holds this record, after waiting for it.
  bool wait_for(recent_records& recent, std::uint64_t number) {
    return recent.wait_for(number, check_);
  }

  /// Runs one statement, from record `first`, which `recent` must hold. It stops at `limit`, at the
  /// end of `recent`, at an input with other columns, at a record that binary cannot carry (even
  /// the first), or where records begin to have absent fields. After a value that binary cannot
  /// carry, at least `shortest_run` records go as text, and more if such values are frequent.
  row_tally send_best(recent_records& recent, std::uint64_t first, std::uint64_t limit,
                      std::uint64_t shortest_run);
  /// Sends all the records, in the format that can carry any, with as few statements as it can.
  row_tally send_all(recent_records& recent);
  /// Like the server's own COPY of an empty input, this checks privileges and fires statement
  /// triggers.
  void send_nothing(const recent_records& recent);
  /// Call it when the records are numbered anew.
  void forget_numbers() noexcept {
    text_until_ = 0;
    values_.reset();
  }
  /// The record at which the last statement stopped, even if it failed.
  std::uint64_t reached() const noexcept { return reached_; }

  /// Call it while handling `cause`, which it throws again unless the rows are at fault.
  refusal refusal_in(const server_error& cause) const;

  connection& db;
  const load_target& target;
  bool freezes = target.can_freeze;
  merge_turn turn = merge_turn::in_order;
  /// It is made when it is first needed.
  std::optional<staging_table> staging;

 private:
  bool can_convert(const open_input& input) const;
  server_values* ask_server(recent_records& recent, std::uint64_t first, std::uint64_t limit);
  staging_table& stage();
  void watch_for_absences(const open_input& input, record_place first);
  std::string_view encode(record_place from, std::uint64_t most, wire_format format,
                          server_values* values);
  client::table_copy prepare_copy(const open_input& input, wire_format format,
                                  const server_values* values = nullptr);
  row_tally send(recent_records& recent, std::uint64_t first, std::uint64_t limit,
                 wire_format format, server_values* values = nullptr);

  conflict_action on_conflict_;
  wire_mode wire_;
  detail::job_state& job_;
  std::function<void()> check_;
  std::uint64_t counted_ = 0;
  std::uint64_t text_until_ = 0;
  std::uint64_t text_run_ = 1;
  std::optional<server_values> values_;
  /// A record has left out a field that must not pass for NULL.
  bool has_met_absence_ = false;

  // The rest is about the latest statement.
  std::string rows_;
  std::size_t slice_size_ = 0;
  std::uint64_t reached_ = 0;
  bool is_staged_ = false;
  bool lists_absences_ = false;
  /// The fields whose absence ends a statement that does not list absent fields.
  std::vector<std::size_t> watched_;
  bool met_absence_ = false;
  bool met_text_only_value_ = false;
};

}  // namespace pgflume::load
