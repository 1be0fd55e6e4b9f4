// Runs one query of an export, and hands its rows to a consumer.
#include "export/query_reader.hpp"

#include <utility>

namespace pgflume::exporter {
namespace {

using detail::access;

struct query_reader {
  void read_batches(const query& statement) {
    const bool is_copy = plan.options().wire == wire_mode::copy;
    export_ending* const ending = is_copy ? nullptr : how.ending;
    // An export's commit is its own affair, so the query ends as it does on the server.
    const query sent = ending != nullptr ? ending->after(statement) : statement;
    detail::blocking_exchange running{
        access::state(db), is_copy ? detail::purpose::copy_out : detail::purpose::read_rows,
        access::state(sent)};
    try {
      if (!is_copy) plan.check_columns(running.columns());
      for (auto reached = running.first(); reached != detail::progress::done;
           reached = running.wait()) {
        if (reached == detail::progress::rows) take_batch(running.batch());
      }
    } catch (const server_error& cause) {
      if (!running.has_ended()) stop();
      if (ending == nullptr || !ending->recover(cause)) throw;
    } catch (...) {
      if (!running.has_ended()) stop();
      throw;
    }
    plan.check_encoding(db);
  }

  void take_batch(batch_view rows) {
    plan.check_encoding(db);
    unread.messages = {access::message(rows), rows.size_bytes()};
    unread.end_row = unread.first_row + rows.size();
    while (!unread.messages.empty()) {
      meter.converting([&] { consumer.take(unread); });
      pass_on();
    }
  }

  void read_singly(auto&& rows, auto view_of) try {
    // Reading the clock for each row would cost as much as writing it.
    constexpr int rows_per_sample = 64;
    constexpr std::uint64_t rows_per_report = 4096;
    const auto take = [&] { consumer.take(unread); };
    plan.check_columns(rows.columns());
    for (const auto& each : rows) {
      const char* message = access::message(view_of(each));
      unread.messages = {message, detail::message_size(message)};
      ++unread.end_row % rows_per_sample == 0 ? meter.converting(take, rows_per_sample) : take();
      if (unread.end_row % rows_per_report == 0) pass_on();
    }
  } catch (const server_error&) {
    stop();
    pass_on();  // As with COPY, the rows before the error are delivered.
    throw;
  } catch (...) {
    stop();
    throw;
  }

  void pass_on() {
    consumer.pass_on();
    if (how.check) how.check();
    meter.report(unread.first_row - std::exchange(reported_rows, unread.first_row));
    meter.job().check();
  }

  // Inside a transaction, the server would otherwise go on to send the rest.
  void stop() const noexcept {
    if (!how.spares_transaction) db.cancel();
  }

  connection& db;
  const export_plan& plan;
  row_consumer& consumer;
  jobs::work_meter& meter;
  const query_reading& how;
  row_batch unread{};
  std::uint64_t reported_rows = 0;
};

}  // namespace

void read_query(connection& db, const query& statement, const export_plan& plan,
                row_consumer& consumer, jobs::work_meter& meter, const query_reading& how) {
  const query adapted = plan.adapt(statement);
  meter.restart();
  meter.job().check();
  query_reader reader{db, plan, consumer, meter, how};
  if (plan.options().fetch == fetch_mode::full) {
    reader.read_singly(db.fetch(adapted), [](row_view view) { return view; });
  } else if (plan.options().fetch == fetch_mode::single) {
    reader.read_singly(db.rows(adapted), [](const row& owned) { return owned.view(); });
  } else {
    reader.read_batches(adapted);
  }
  reader.pass_on();
}

}  // namespace pgflume::exporter
