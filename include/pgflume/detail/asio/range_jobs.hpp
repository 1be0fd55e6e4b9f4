#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <utility>

#include <pgflume/detail/asio/job.hpp>
#include <pgflume/detail/exchange.hpp>
#include <pgflume/query.hpp>

namespace pgflume::detail {

/// An exchange that goes on over several operations.
struct open_exchange {
  /// As `exchange::advance()`.
  progress advance() {
    try {
      const progress reached = running->advance();
      if (reached == progress::done) ended = true;
      return reached;
    } catch (...) {
      ended = true;
      throw;
    }
  }

  std::optional<exchange> running;
  /// For a destructor, which may run while an operation has the exchange.
  std::atomic<bool> ended = false;
  /// The range has gone, and with it all that a batch would borrow.
  std::atomic<bool> dropped = false;
  /// No exception was the cause of that.
  std::atomic<bool> is_dropped_silently = false;
};

/// An operation on an `open_exchange`. Cancelling it cancels the whole query.
class continuing_job : public job {
 public:
  explicit continuing_job(std::shared_ptr<open_exchange> open) noexcept : open_(std::move(open)) {}

 protected:
  async_core::claim claim() const noexcept override { return async_core::claim::open_range; }
  void on_cancel() override {
    // The range may be from before a reconnect, and the running query another's.
    if (!open_->ended && &open_->running->driven() == core().link.driven().get())
      core().link.interrupt();
  }

  std::shared_ptr<open_exchange> open_;
};

/// Leaves the query, and waits for its end.
class leave_job final : public continuing_job {
 public:
  using continuing_job::continuing_job;
  summary take() const { return open_->running->ending(); }

 private:
  job_need step() override {
    if (open_->dropped && open_->running->drop(open_->is_dropped_silently)) {
      return job_need::nothing_more;
    }
    open_->running->leave();
    return open_->advance() == progress::done ? job_need::nothing_more : job_need::descriptor;
  }
};

/// `Batch` is made from a `batch_view` and `reader`.
template <class Batch, class Reader>
class next_batch_job final : public continuing_job {
 public:
  next_batch_job(std::shared_ptr<open_exchange> open, std::shared_ptr<const Reader> reader) noexcept
      : continuing_job(std::move(open)), reader_(std::move(reader)) {}
  Batch take() const { return access::make<Batch>(batch_, reader_.get()); }

 private:
  job_need step() override {
    if (open_->dropped) throw_cancelled("the range was destroyed before its next batch came");
    const progress reached = open_->advance();
    if (reached == progress::must_wait) return job_need::descriptor;
    if (reached == progress::rows) batch_ = open_->running->batch();
    return job_need::nothing_more;
  }

  std::shared_ptr<const Reader> reader_;
  batch_view batch_;
};

/// Starts a query, checks its columns with `Reader`, and gives a `Range` for the rest.
template <class Range, class Reader>
class open_job final : public job {
 public:
  explicit open_job(query statement) : statement_(std::move(statement)) {}
  Range take() {
    return access::make<Range>(core().shared_from_this(), std::move(open_), std::move(reader_));
  }

 private:
  void on_queued() override { time_wait_by(access::state(statement_).timeout); }

  job_need step() override {
    if (!open_->running) {
      open_->running.emplace(core().link.driven(), purpose::read_rows, access::state(statement_),
                             Reader::formats(), commit_point::after_range);
    }
    if (open_->advance() == progress::must_wait) return job_need::descriptor;
    try {
      reader_ = std::make_shared<const Reader>(open_->running->columns());
      return job_need::nothing_more;
    } catch (...) {
      if (open_->running->drop(false)) throw;
      open_->running->fail(std::current_exception());
      return job_need::turn;
    }
  }

  query statement_;
  std::shared_ptr<open_exchange> open_ = std::make_shared<open_exchange>();
  std::shared_ptr<const Reader> reader_;
};

}  // namespace pgflume::detail
