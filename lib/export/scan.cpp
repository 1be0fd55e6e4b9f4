// Lets the caller's threads pull the rows of a table job, in place of a format's consumers.
#include <pgflume/scan.hpp>

#include <algorithm>
#include <atomic>
#include <exception>

#include "export/table_job.hpp"

namespace pgflume {
namespace exporter {

using detail::access;

/// The job's failure when a thread leaves its rows. The cause is known only once that thread's
/// callback has ended, and by then its destructors may have made other threads fail.
struct left_pass {
  std::shared_ptr<std::exception_ptr> cause = std::make_shared<std::exception_ptr>();
};

/// One thread's pass over all the pieces that it takes, as if they were one query.
class scan_pass {
 public:
  scan_pass(piece_taker& pieces, detail::job_state& job) : pieces_(pieces), job_(job) {}
  scan_pass(const scan_pass&) = delete;
  scan_pass& operator=(const scan_pass&) = delete;
  // Inside a transaction, the end of the exchange would leave the server to send the rest.
  ~scan_pass() {
    if (running_ && !running_->has_ended()) pieces_.db().cancel();
  }

  void run(const std::function<void(table_scan&)>& on_thread, std::uint32_t number) try {
    table_scan rows = access::make<table_scan>(*this, number);
    on_thread(rows);
    close();
  } catch (...) {
    *left_.cause = std::current_exception();
    throw;
  }

  void start(const detail::row_formats& formats) {
    guarded([&] {
      if (columns_) throw usage_error{"a thread of a scan can read its rows only once"};
      formats_ = formats;
      start_piece();
    });
  }

  const column_list& columns() const noexcept { return *columns_; }

  batch_view next() {
    batch_view batch;
    guarded([&] { batch = wait_for_rows(); });
    if (batch.empty()) return batch;
    // The rows are numbered through all pieces, and refer to columns that outlast each of them.
    return access::make<batch_view>(std::string_view{access::message(batch), batch.size_bytes()},
                                    batch.size(), columns_.get(),
                                    std::exchange(rows_, rows_ + batch.size()));
  }

  summary close() {
    guarded([&] {
      if (has_ended_) return;
      throw usage_error{
          "a thread of the scan did not read its rows to their end, so rows would be missing: to "
          "stop a scan early, throw an exception or cancel its monitor"};
    });
    return {rows_, "SELECT"};
  }

  /// Before the end, this stops the whole scan.
  void leave() noexcept {
    if (!has_ended_) fail_job();
  }

 private:
  using clock = detail::job_state::clock;

  void fail_job() noexcept try { throw left_pass{left_}; } catch (...) {
    pieces_.fail();
  }

  // A failure is kept, so that a callback that catches it cannot go on past the missing rows.
  void guarded(const auto& step) {
    if (failure_) std::rethrow_exception(failure_);
    try {
      pieces_.explaining_errors(step);
    } catch (...) {
      failure_ = std::current_exception();
      fail_job();
      throw;
    }
  }

  void start_piece() {
    pieces_.check();
    const query statement = pieces_.statement();
    running_.emplace(access::state(pieces_.db()), detail::purpose::read_rows,
                     access::state(statement), formats_);
    if (!columns_) columns_ = detail::share(running_->columns());
    // A function's result type can change under the locks of a transaction.
    if (!std::ranges::equal(running_->columns(), *columns_, {}, &column::type_oid,
                            &column::type_oid)) {
      throw error{"the query's columns changed during the scan"};
    }
  }

  batch_view wait_for_rows() {
    if (has_ended_) return {};
    const clock::time_point asked = clock::now();
    pieces_.check();
    while (!has_ended_ && running_->wait() != detail::progress::rows) {
      has_ended_ = !pieces_.take();
      if (!has_ended_) start_piece();
    }
    if (has_ended_) pieces_.finish();
    const batch_view batch = has_ended_ ? batch_view{} : running_->batch();
    const clock::time_point handed_before = std::exchange(handed_over_, clock::now());
    job_.add({.rows = batch.size(),
              .bytes = batch.size_bytes(),
              .waiting_for_server = handed_over_ - asked,
              .converting = asked - handed_before});
    return batch;
  }

  piece_taker& pieces_;
  detail::job_state& job_;
  detail::row_formats formats_;
  std::optional<detail::blocking_exchange> running_;
  /// Those of the first piece. Null until the reading starts.
  std::shared_ptr<const column_list> columns_;
  std::uint64_t rows_ = 0;
  clock::time_point handed_over_ = clock::now();
  bool has_ended_ = false;
  std::exception_ptr failure_;
  left_pass left_;
};

}  // namespace exporter

scan_batch_range::scan_batch_range(exporter::scan_pass& pass, const detail::row_formats& formats)
    : pass_(&pass) {
  pass.start(formats);
}

void scan_batch_range::leaver::operator()(exporter::scan_pass* pass) const noexcept {
  pass->leave();
}

exporter::scan_pass& scan_batch_range::pass() const {
  if (!pass_) throw usage_error{"the range has been moved from"};
  return *pass_;
}

const column_list& scan_batch_range::columns() const& { return pass().columns(); }

batch_view scan_batch_range::next() { return pass().next(); }

scan_batch_range::iterator scan_batch_range::begin() & {
  if (std::exchange(begun_, true)) throw usage_error{"a range can be iterated only once"};
  advance();
  return iterator{*this};
}

summary scan_batch_range::close() {
  batch_ = {};
  return pass().close();
}

job_stats scan_table(const connector& connect, const table_selection& table,
                     const scan_options& options,
                     const std::function<void(table_scan&)>& on_thread) {
  const table_export_options reading_options{
      .each = {.snapshot = options.snapshot, .watch_locks = options.watch_locks},
      .jobs = options.jobs,
      .part = options.part,
      .enable_row_security = options.enable_row_security,
      .on_begin = options.on_begin};
  exporter::check_request(connect, reading_options);
  if (!on_thread) throw usage_error{"the scan's callback is empty"};
  const detail::job_handle job{options.monitor, options.timeout};
  return job.run([&] {
    job->begin();
    exporter::table_job reading{connect, {table}, {}, reading_options, *job};
    std::atomic<std::uint32_t> threads = 0;
    try {
      reading.run_threads([&](exporter::piece_taker& pieces) {
        if (pieces.take()) exporter::scan_pass{pieces, *job}.run(on_thread, threads++);
      });
    } catch (const exporter::left_pass& first) {
      std::rethrow_exception(*first.cause);
    }
    return job->end();
  });
}

}  // namespace pgflume
