#pragma once

#include <memory>
#include <optional>
#include <utility>

#include <pgflume/detail/asio/range_jobs.hpp>
#include <pgflume/detail/load_buffer.hpp>

namespace pgflume::detail {

/// Looks the table up, starts the COPY, and gives a `Writer` once the server wants rows.
template <class Writer>
class open_load_job final : public job {
 public:
  explicit open_load_job(load_buffer buffer)
      : buffer_(std::make_shared<load_buffer>(std::move(buffer))) {}
  Writer take() {
    return access::make<Writer>(core().shared_from_this(), std::move(open_), std::move(buffer_));
  }

 private:
  job_need step() override {
    if (!open_->running) return look_up();
    const progress reached = open_->advance();
    if (reached == progress::must_wait) return job_need::descriptor;
    if (reached != progress::described) return job_need::nothing_more;
    try {
      buffer_->confirm(open_->running->columns());
    } catch (...) {
      open_->running->fail(std::current_exception());
    }
    return job_need::turn;
  }

  job_need look_up() {
    if (!lookup_) {
      const query lookup = buffer_->lookup();
      lookup_.emplace(core().link.driven(), purpose::read_rows, access::state(lookup));
    }
    for (progress reached{}; (reached = lookup_->advance()) != progress::done;) {
      if (reached == progress::must_wait) return job_need::descriptor;
      try {
        if (reached == progress::rows) lookup_->keep_batch();
      } catch (...) {
        lookup_->fail(std::current_exception());
      }
    }
    const query copy = buffer_->plan(lookup_->take_result(), core().link.driven());
    open_->running.emplace(core().link.driven(), purpose::copy_in, access::state(copy));
    return job_need::turn;
  }

  std::shared_ptr<load_buffer> buffer_;
  std::optional<exchange> lookup_;
  std::shared_ptr<open_exchange> open_ = std::make_shared<open_exchange>();
};

/// Hands the buffered rows over with `Send`, and waits until the server wants more or has ended.
template <void (load_buffer::*Send)(exchange&)>
class sending_job : public continuing_job {
 public:
  sending_job(std::shared_ptr<open_exchange> open, std::shared_ptr<load_buffer> buffer) noexcept
      : continuing_job(std::move(open)), buffer_(std::move(buffer)) {}

 protected:
  job_need step() override {
    if (!std::exchange(has_sent_, true)) (*buffer_.*Send)(*open_->running);
    return open_->advance() == progress::must_wait ? job_need::descriptor : job_need::nothing_more;
  }

  std::shared_ptr<load_buffer> buffer_;

 private:
  bool has_sent_ = false;
};

class flush_job final : public sending_job<&load_buffer::send> {
 public:
  using sending_job::sending_job;
  void take() const noexcept {}
};

/// Ends the COPY, and then moves the sequences.
class finish_load_job final : public sending_job<&load_buffer::send_last> {
 public:
  using sending_job::sending_job;
  summary take() const { return open_->running->ending(); }

 private:
  job_need step() override {
    if (const job_need need = sending_job::step(); need != job_need::nothing_more) return need;
    for (sequence_mover& mover = buffer_->mover(); !mover.is_done(); moving_.reset()) {
      try {
        if (!run_step(mover)) return job_need::descriptor;
      } catch (...) {
        mover.fail(std::current_exception());
      }
    }
    buffer_->conclude();
    return job_need::nothing_more;
  }

  /// Says whether the step has ended.
  bool run_step(sequence_mover& mover) {
    if (!moving_) {
      if (is_cancelled_ && mover.may_cancel()) throw_cancelled("the operation was cancelled");
      const query statements = mover.next();
      moving_.emplace(mover.driven(), purpose::several, access::state(statements));
    }
    if (moving_->advance() != progress::done) return false;
    mover.take(moving_->preceding_results());
    return true;
  }

  void on_cancel() override {
    is_cancelled_ = true;
    if (!moving_) return sending_job::on_cancel();
    if (buffer_->mover().may_cancel()) core().link.interrupt();
  }

  std::optional<exchange> moving_;
  bool is_cancelled_ = false;
};

}  // namespace pgflume::detail
