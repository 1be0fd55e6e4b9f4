#include <pgflume/arrow.hpp>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "export/arrow/c_stream.hpp"
#include "export/arrow/query_batches.hpp"
#include "export/arrow/table_batches.hpp"

namespace pgflume {
namespace {

using format::arrow::owned_array;

class query_source final : public transfer::batch_source {
 public:
  query_source(connection& db, const query& statement, const arrow_options& options)
      : db_(db), batches_(db_, statement, {}, options) {
    keep_busy();
  }
  query_source(connection&& db, const query& statement, const arrow_options& options)
      : own_(std::move(db)), db_(*own_), batches_(db_, statement, {}, options) {}

  const transfer::arrow_plan& plan() const override { return batches_.plan(); }

  owned_array next() override {
    while (placeholder_ && !placeholder_->next().empty()) continue;
    placeholder_.reset();
    owned_array batch = batches_.next();
    batch ? keep_busy() : batches_.commit();
    return batch;
  }

 private:
  // Before the statement runs and after its last row, one of the caller's would join the stream's
  // transaction unawares, and an early release would undo it.
  void keep_busy() {
    if (!own_ && db_.state() != connection_state::busy) placeholder_ = db_.batches("select");
  }

  std::optional<connection> own_;
  connection& db_;
  transfer::query_batches batches_;
  std::optional<batch_range> placeholder_;
};

/// The job runs on a thread of its own, and its workers wait for the consumer.
class table_source final : public transfer::batch_source {
 public:
  table_source(const connector& connect, const table_selection& table,
               const table_export_options& reading, const arrow_options& options)
      : batches_(connect, {table}, reading, options), thread_([this] { read(); }) {}

  ~table_source() override {
    std::unique_lock lock{mutex_};
    is_released_ = true;
    changed_.notify_all();
    // Repeated, since a cancel misses a query that is just about to start.
    while (!has_ended_) {
      batches_.job().cancel();
      changed_.wait_for(lock, std::chrono::milliseconds{50});
    }
    lock.unlock();
    thread_.join();
  }

  const transfer::arrow_plan& plan() const override { return batches_.plan(0); }

  owned_array next() override {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [&] { return has_ended_ || !ready_.empty(); });
    if (ready_.empty() && failure_) std::rethrow_exception(failure_);
    if (ready_.empty()) return {};
    owned_array batch = std::move(ready_.front());
    ready_.pop_front();
    changed_.notify_all();
    return batch;
  }

 private:
  void read() noexcept {
    std::exception_ptr failure;
    try {
      batches_.run([this](std::size_t /*table*/) {
        return transfer::batch_outlet{[this](owned_array batch) { offer(std::move(batch)); }};
      });
      batches_.job().end();
    } catch (...) {
      failure = std::current_exception();
    }
    const std::lock_guard lock{mutex_};
    failure_ = std::move(failure);
    has_ended_ = true;
    changed_.notify_all();
  }

  void offer(owned_array batch) {
    const auto start = detail::job_state::clock::now();
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [&] { return is_released_ || ready_.empty(); });
    if (is_released_) detail::throw_cancelled("the stream was released");
    ready_.push_back(std::move(batch));
    changed_.notify_all();
    batches_.job().add({.in_files = detail::job_state::clock::now() - start});
  }

  transfer::table_batches batches_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<owned_array> ready_;
  std::exception_ptr failure_;
  bool has_ended_ = false;
  bool is_released_ = false;
  std::thread thread_;
};

}  // namespace

ArrowArrayStream arrow_stream(connection& db, const query& statement,
                              const arrow_options& options) {
  format::arrow::check_options(options);
  return transfer::make_stream(std::make_unique<query_source>(db, statement, options));
}

ArrowArrayStream arrow_stream(connection&& db, const query& statement,
                              const arrow_options& options) {
  format::arrow::check_options(options);
  return transfer::make_stream(std::make_unique<query_source>(std::move(db), statement, options));
}

ArrowArrayStream arrow_table_stream(const connector& connect, const table_selection& table,
                                    const table_export_options& reading,
                                    const arrow_options& options) {
  format::arrow::check_options(options);
  return transfer::make_stream(std::make_unique<table_source>(connect, table, reading, options));
}

}  // namespace pgflume
