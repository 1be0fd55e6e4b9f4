// Running a plan's queries.
#include <string>

#include "base/copy_format.hpp"
#include "export/copy_statement.hpp"
#include "export/export_plan.hpp"
#include "format/write/failed_ending.hpp"
#include "jobs/work_meter.hpp"

namespace pgflume::transfer {
namespace {

using detail::access;

std::string_view messages_of(batch_view rows) { return {access::message(rows), rows.size_bytes()}; }

}  // namespace

/// One query's way from the connection to the sink.
class export_plan::run {
 public:
  run(const export_plan& plan, connection& db, byte_sink& sink, const run_options& options)
      : plan_(plan),
        db_(db),
        options_(options),
        meter_(sink, plan.job_),
        encoder_(format::make_encoder(meter_, plan.layout_)) {}

  std::uint64_t through(const query& statement) {
    if (plan_.options_.wire == wire_mode::copy) return pass_copy(statement);
    const query adapted = plan_.adapt(statement);
    if (plan_.options_.fetch == fetch_mode::full) {
      const result all = db_.fetch(adapted);
      write_singly(all, [](row_view view) { return view; });
    } else if (plan_.options_.fetch == fetch_mode::single) {
      row_range<row> rows = db_.rows(adapted);
      guarded([&] { write_singly(rows, [](const row& owned) { return owned.view(); }); });
    } else {
      batch_range batches = db_.batches(adapted);
      guarded([&] { write_batches(batches); });
    }
    return rows_;
  }

 private:
  // Runs while the query's range still lives: its destructor would read the rest.
  template <class Work>
  void guarded(Work work) {
    try {
      work();
    } catch (...) {
      if (options_.on_failure == failure_policy::cancel) db_.cancel();
      throw;
    }
  }

  // A function's result type can change under the locks of a transaction.
  void check_types(const column_list& actual) const {
    bool same = actual.size() == plan_.layout_.columns.size();
    for (std::size_t at = 0; same && at < actual.size(); ++at) {
      const bool is_stand_in = actual[at].format() != plan_.layout_.columns[at].wire;
      same = is_stand_in || actual[at].type_oid() == plan_.layout_.columns[at].type;
    }
    if (!same) throw error{"the query's columns changed between describing it and running it"};
  }

  void pass_on(std::uint64_t new_rows) {
    encoder_->flush();
    if (options_.on_whole_rows) options_.on_whole_rows();
    rows_ += new_rows;
    meter_.report(new_rows);
    plan_.job_.check();
  }

  void write_batches(batch_range& batches) {
    check_types(batches.columns());
    for (const batch_view batch : batches) {
      meter_.converting([&] { encoder_->write(messages_of(batch), rows_); });
      pass_on(batch.size());  // The next batch may be long in coming.
    }
    meter_.report(0);
  }

  template <class Rows, class View>
  void write_singly(Rows& rows, View view_of) {
    // Reading the clock for each row would cost as much as writing it.
    constexpr int rows_per_sample = 64;
    constexpr std::uint64_t rows_per_report = 4096;
    check_types(rows.columns());
    std::uint64_t pending = 0;
    try {
      for (const auto& each : rows) {
        const char* message = access::message(view_of(each));
        const auto write = [&] {
          encoder_->write({message, detail::message_size(message)}, rows_ + pending);
        };
        pending % rows_per_sample == rows_per_sample - 1 ? meter_.converting(write, rows_per_sample)
                                                         : write();
        if (++pending == rows_per_report) pass_on(std::exchange(pending, 0));
      }
    } catch (const server_error&) {
      pass_on(pending);  // As with COPY, the rows before the error are delivered.
      throw;
    }
    pass_on(pending);
  }

  std::uint64_t pass_copy(const query& statement) {
    const query copy = copy_statement(plan_.rewrite(statement), plan_.options_.output);
    detail::blocking_exchange running{access::state(db_), detail::purpose::copy_out,
                                      access::state(copy)};
    guarded([&] {
      // Starting the exchange has already waited for the first batch.
      for (; !running.has_ended(); running.wait())
        pass_on(write_copy_data(messages_of(running.batch())));
    });
    meter_.report(0);
    return rows_;
  }

  // A message is one row. A binary file's two ends are left to the plan, which writes them once.
  std::uint64_t write_copy_data(std::string_view messages) {
    constexpr std::size_t header_size = 5;
    constexpr std::size_t largest_gathered = std::size_t{64} << 10;
    std::uint64_t rows = 0;
    gathered_.clear();
    while (!messages.empty()) {
      const std::size_t size = detail::message_size(messages.data());
      std::string_view data = messages.substr(header_size, size - header_size);
      messages.remove_prefix(size);
      if (plan_.options_.output.format == file_format::binary) {
        if (rows_ + rows == 0 && data.starts_with(plain_binary_header))
          data.remove_prefix(plain_binary_header.size());
        if (data == binary_trailer) continue;
      }
      ++rows;
      if (data.size() <= largest_gathered) {
        gathered_ += data;
        if (gathered_.size() > format::largest_completed_write - largest_gathered) {
          meter_.write(gathered_);
          gathered_.clear();
        }
      } else {
        if (!gathered_.empty()) meter_.write(gathered_);
        gathered_.clear();
        meter_.write(data);
      }
    }
    if (!gathered_.empty()) meter_.write(gathered_);
    return rows;
  }

  const export_plan& plan_;
  connection& db_;
  const run_options& options_;
  work_meter meter_;
  std::unique_ptr<format::encoder> encoder_;
  std::string gathered_;
  std::uint64_t rows_ = 0;
};

std::uint64_t export_plan::write_rows(connection& db, const query& statement, byte_sink& sink,
                                      const run_options& options) const {
  job_.check();
  return run{*this, db, sink, options}.through(statement);
}

void export_plan::write_end(byte_sink& sink, void (format::encoder::*part)()) const {
  work_meter meter{sink, job_};
  const std::unique_ptr<format::encoder> encoder = format::make_encoder(meter, layout_);
  ((*encoder).*part)();
  encoder->flush();
  meter.report(0);
}

void export_plan::write_header(byte_sink& sink) const {
  if (options_.wire != wire_mode::copy || options_.output.format != file_format::binary) {
    return write_end(sink, &format::encoder::write_header);
  }
  sink.write(plain_binary_header);
  job_.add({.bytes = plain_binary_header.size()});
}

void export_plan::write_trailer(byte_sink& sink) const {
  write_end(sink, &format::encoder::write_trailer);
}

}  // namespace pgflume::transfer
