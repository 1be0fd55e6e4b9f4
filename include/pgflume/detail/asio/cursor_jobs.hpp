#pragma once

#include <memory>
#include <optional>
#include <utility>

#include <pgflume/detail/asio/job.hpp>
#include <pgflume/detail/cursor_state.hpp>

namespace pgflume::detail {

/// What a cursor shares with its operations.
template <class Reader>
struct open_cursor {
  explicit open_cursor(query statement) : state(std::move(statement), Reader::formats()) {}

  cursor_state state;
  std::optional<Reader> read;
};

/// Runs the cursor's next fetch, if it needs one.
template <class Reader>
class cursor_job : public job {
 public:
  explicit cursor_job(std::shared_ptr<open_cursor<Reader>> open) noexcept
      : open_(std::move(open)) {}

 protected:
  std::shared_ptr<open_cursor<Reader>> open_;

 private:
  job_need step() override {
    cursor_state& cursor = open_->state;
    if (!running_) {
      if (!cursor.needs_fetch()) return job_need::nothing_more;
      const std::shared_ptr<engine>& driven = core().link.driven();
      running_.emplace(driven, purpose::read_rows, cursor.begin_fetch(driven), cursor.formats());
    }
    for (progress reached{}; (reached = running_->advance()) != progress::done;) {
      if (reached == progress::must_wait) return job_need::descriptor;
      if (reached == progress::rows) cursor.keep(running_->batch());
    }
    cursor.end_fetch(*running_);
    return job_need::nothing_more;
  }

  std::optional<exchange> running_;
};

template <class Cursor, class Reader>
class open_cursor_job final : public cursor_job<Reader> {
 public:
  explicit open_cursor_job(const query& statement)
      : cursor_job<Reader>(std::make_shared<open_cursor<Reader>>(statement)) {}
  Cursor take() {
    this->open_->read.emplace(this->open_->state.columns());
    return access::make<Cursor>(this->core().shared_from_this(), std::move(this->open_));
  }
};

template <class Batch, class Reader>
class cursor_batch_job final : public cursor_job<Reader> {
 public:
  using cursor_job<Reader>::cursor_job;
  Batch take() {
    if (this->open_.use_count() == 1)
      throw_cancelled("the cursor was destroyed before its next batch came");
    return access::make<Batch>(this->open_->state.take_batch(), &*this->open_->read);
  }
};

}  // namespace pgflume::detail
