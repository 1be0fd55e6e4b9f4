#pragma once

#include <exception>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <pgflume/detail/asio/job.hpp>
#include <pgflume/detail/exchange.hpp>
#include <pgflume/detail/field_copy.hpp>
#include <pgflume/query.hpp>
#include <pgflume/row_range.hpp>

namespace pgflume::detail {

class connect_job final : public job {
 public:
  connect_job(std::string conninfo, connection_options options)
      : conninfo_(std::move(conninfo)), options_(std::move(options)) {}
  void take() const noexcept {}

 private:
  job_need step() override {
    if (!std::exchange(begun_, true))
      core().link.begin_connect(std::move(conninfo_), std::move(options_));
    return core().link.finish_connect() ? job_need::nothing_more : job_need::descriptor;
  }
  void on_cancel() override {
    core().link.abandon_connect();
    throw_cancelled("connecting was cancelled");
  }
  void on_close() override {
    core().link.abandon_connect();
    throw connect_error{"the connection was closed while it was being made"};
  }

  std::string conninfo_;
  connection_options options_;
  bool begun_ = false;
};

/// Runs one request to its end. What a subclass throws from `on()` ends it as leaving early does.
class request_job : public job {
 public:
  request_job(purpose goal, query statement, const row_formats& formats = {},
              commit_point commits = commit_point::with_statement)
      : statement_(std::move(statement)), goal_(goal), formats_(formats), commits_(commits) {}
  summary take() const { return running_->ending(); }

 protected:
  virtual void on(progress /*reached*/) {}

  void on_queued() override {
    // For a notification, the end of the limit is no error.
    if (goal_ != purpose::await_notification) time_wait_by(access::state(statement_).timeout);
  }

  job_need step() override {
    if (!running_)
      running_.emplace(core().link.driven(), goal_, access::state(statement_), formats_, commits_);
    for (;;) {
      const progress reached = advance();
      if (reached == progress::must_wait) return job_need::descriptor;
      if (reached == progress::done) return job_need::nothing_more;
      try {
        on(reached);
      } catch (...) {
        if (running_->drop(false)) throw;
        own_failure_ = std::current_exception();
      }
    }
  }

  query statement_;
  std::optional<exchange> running_;

 private:
  progress advance() {
    try {
      const progress reached = running_->advance();
      if (reached != progress::done || !own_failure_) return reached;
    } catch (...) {
      if (!own_failure_) throw;
    }
    std::rethrow_exception(own_failure_);
  }

  purpose goal_;
  row_formats formats_;
  commit_point commits_;
  std::exception_ptr own_failure_;
};

class fetch_job final : public request_job {
 public:
  explicit fetch_job(query statement) : request_job(purpose::read_rows, std::move(statement)) {}
  result take() { return running_->take_result(); }

 private:
  void on(progress reached) override {
    if (reached == progress::rows) running_->keep_batch();
  }
};

/// A script or several statements.
class results_job final : public request_job {
 public:
  using request_job::request_job;
  std::vector<result> take() { return std::move(running_->preceding_results()); }
};

class field_job final : public request_job {
 public:
  field_job(query statement, byte_sink& sink)
      : request_job(purpose::read_field, std::move(statement), field_copy::formats(),
                    commit_point::after_last_row),
        copy_(sink) {}
  std::optional<std::uint64_t> take() {
    try {
      return copy_.finish(*running_);
    } catch (const error&) {
      running_->rethrow_with_outcome();
    }
  }

 private:
  void on(progress reached) override { copy_.on(reached, *running_); }

  field_copy copy_;
};

class prepare_job final : public request_job {
 public:
  explicit prepare_job(query statement) : request_job(purpose::prepare, std::move(statement)) {}
  prepared_statement take() { return running_->take_prepared(std::move(statement_)); }
};

class notification_job final : public request_job {
 public:
  explicit notification_job(std::chrono::milliseconds limit)
      : request_job(purpose::await_notification, query{""}.with_timeout(limit)) {}
  std::optional<notification> take() { return running_->take_notification(); }
};

template <class Range>
class pipeline_job : public request_job {
 public:
  pipeline_job(query statement, Range sets, const row_formats& formats = {},
               commit_point commits = commit_point::with_statement)
      : request_job(purpose::pipeline, std::move(statement), formats, commits),
        sets_(std::move(sets)) {}

 protected:
  bool has_sent() const noexcept { return parameters_.set_number != 0; }

  void on(progress /*wants_data*/) override {
    if (!next_) next_.emplace(std::begin(sets_));
    for (auto& next = *next_; !running_->is_full(); ++next) {
      if (next == std::end(sets_)) return running_->end_data();
      send_parameter_set(*running_, parameters_, *next, access::state(statement_));
    }
  }

 private:
  Range sets_;
  std::optional<decltype(std::begin(std::declval<Range&>()))> next_;
  parameter_list parameters_;
};

}  // namespace pgflume::detail
