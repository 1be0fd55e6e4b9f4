// Writes a plan's records to the table, and finds the record that an error is about.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "load/load_context.hpp"
#include "load/send/record_sender.hpp"

namespace pgflume::load {

class table_writer {
 public:
  /// `undo` takes the table back to where it was at the savepoint `pgflume_start`, so that records
  /// can be tried again. It is empty where that would undo other tables too.
  table_writer(connection& db, const load_context& context, std::function<void()> undo)
      : db_(db), context_(context), undo_(std::move(undo)) {}

  /// Writes batches until `input` ends, and runs the deferred checks if it may.
  void write(batch_supply& input);
  /// Keeps any record from taking the blame for what the plan has done before.
  void accept_changes_so_far();
  /// Throws `record_error` for an error that names a key but no row, as that of a new index does.
  /// If no recent record has that key, the message says that a load with `option` finds it.
  [[noreturn]] void blame_by_key(const server_error& cause, const message_text& option) const;
  /// Lets go of the recent records, and drops the temporary tables.
  void release();

  bool has_used_temporary_table() const noexcept { return out_ && out_->staging; }

  row_tally stored;
  /// If this is set, it gets the lines of the records that are taken.
  std::vector<line_range>* lines = nullptr;
  /// The values of the computed columns may depend on where one statement ends and the next begins.
  bool has_statement_expressions = false;

 private:
  void write_at_once(record_sender& out, recent_records& recent);
  /// See `rejects/chunked_load.cpp`.
  void write_in_chunks(record_sender& out, recent_records& recent);
  [[noreturn]] void find_bad_record(record_sender& out, recent_records& recent, const refusal& why);
  void run_deferred_checks();

  connection& db_;
  const load_context& context_;
  std::function<void()> undo_;
  std::optional<record_sender> out_;
  std::optional<recent_records> recent_;
};

}  // namespace pgflume::load
