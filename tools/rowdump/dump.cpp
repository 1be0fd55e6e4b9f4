#include "rowdump/dump.hpp"

#include <csignal>
#include <iostream>

#include <pgflume/pgflume.hpp>

#include "common/program.hpp"
#include "common/stop_watcher.hpp"
#include "rowdump/query_file.hpp"
#include "rowdump/statement_check.hpp"

namespace pgflume::tools {
namespace {

void write_rows(connection& db, const query& statement, fetch_mode mode, row_writer& writer) {
  switch (mode) {
    case fetch_mode::full:
      for (const row_view view : db.fetch(statement)) writer.write(view);
      break;
    case fetch_mode::single:
      for (const row& owned : db.rows(statement)) writer.write(owned.view());
      break;
    case fetch_mode::zero_copy:
      for (const batch_view batch : db.batches(statement)) {
        writer.write(batch);
        writer.flush();  // The next batch may be long in coming.
      }
      break;
  }
}

void write_result(connection& db, const query& statement, fetch_mode mode, output_file& output) {
  const std::optional<std::string> encoding = db.reported_setting("client_encoding");
  row_writer writer{output};
  try {
    write_rows(db, statement, mode, writer);
  } catch (const file_error&) {
    throw;
  } catch (const error&) {
    // As with COPY, the rows before the error are delivered, and the last one is whole.
    if (output.is_in_place()) writer.flush();
    throw;
  }
  writer.finish();
  if (const auto now = db.reported_setting("client_encoding"); now != encoding) {
    throw refusal{"the query changed client_encoding from " + encoding.value_or("") + " to " +
                  now.value_or("") +
                  " while it ran, so its rows are not what COPY would write: set the encoding when "
                  "connecting instead"};
  }
  output.commit();
}

int signal_behind(const std::exception& cause) {
  const auto* const of_file = dynamic_cast<const file_error*>(&cause);
  if (of_file != nullptr && of_file->code() == std::errc::broken_pipe) return SIGPIPE;
  return stop_watcher::reason();
}

}  // namespace

void dump(const dump_options& options) {
  const std::optional<std::string> sql =
      options.query_file ? read_query_file(*options.query_file) : options.sql;
  // First, so that a name such as /dev/fd/4 cannot mean a descriptor of the connection.
  output_file output =
      options.output == "-" ? output_file::standard_output() : output_file{options.output};
  connection db = connect(options.server, "rowdump");
  const stop_watcher watcher{output.native_handle(), [&] {
                               output.cancel();
                               db.cancel();
                             }};
  bool has_started = false;
  try {
    const query statement = sql ? query{*sql} : select_all(db, options.table.value_or(""));
    if (sql) require_result(db, statement);
    has_started = true;
    write_result(db, statement, options.mode, output);
  } catch (const std::exception& cause) {
    const int signal_number = signal_behind(cause);
    // A reader such as `head` leaves on purpose.
    if (has_started && output.is_in_place() && signal_number != SIGPIPE) {
      std::cerr << "rowdump: the output is incomplete\n";
    }
    if (signal_number != 0) throw stopped_by_signal{signal_number};
    throw;
  }
}

}  // namespace pgflume::tools
