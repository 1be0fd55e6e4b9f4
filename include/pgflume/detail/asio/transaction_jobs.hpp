#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <utility>

#include <pgflume/detail/asio/operation.hpp>
#include <pgflume/detail/asio/query_jobs.hpp>
#include <pgflume/detail/transaction_scope.hpp>

namespace pgflume::detail {

/// Only an operation that has the link may touch `scope`.
struct shared_scope {
  transaction_scope scope;
  std::atomic<bool> ended = false;
};

/// Runs one of a scope's statements, which is known only once the job has the link.
class scope_job : public job {
 public:
  explicit scope_job(std::shared_ptr<shared_scope> shared) noexcept : shared_(std::move(shared)) {}
  void take() const noexcept {}

 protected:
  virtual std::optional<std::chrono::milliseconds> timeout() const { return std::nullopt; }
  /// Says whether the exchange has ended.
  bool run(purpose goal, const std::string& sql) {
    if (!running_) {
      query statement{sql};
      access::state(statement).timeout = timeout();
      access::state(statement).speaks_for_guard = true;
      running_.emplace(scope().driven(), goal, access::state(statement));
    }
    return running_->advance() == progress::done;
  }
  job_need end_scope(ending how) noexcept {
    scope().ended(how);
    shared_->ended = true;
    return job_need::nothing_more;
  }
  transaction_scope& scope() const noexcept { return shared_->scope; }

  std::shared_ptr<shared_scope> shared_;
  std::optional<std::string> sql_;
  std::optional<exchange> running_;
};

class keep_job final : public scope_job {
 public:
  using scope_job::scope_job;

 private:
  job_need step() override {
    if (!sql_) sql_ = scope().keeping_sql();
    const purpose goal = scope().is_savepoint() ? purpose::execute : purpose::commit;
    try {
      return run(goal, *sql_) ? end_scope(ending::kept) : job_need::descriptor;
    } catch (const commit_unknown_error&) {
      scope().note_doubt();
      shared_->ended = true;
      throw;
    }
  }
};

class undo_job : public scope_job {
 public:
  using scope_job::scope_job;

 protected:
  job_need step() override {
    if (!sql_) sql_ = scope().undoing_sql();
    return !sql_ || run(purpose::script, *sql_) ? end_scope(ending::undone) : job_need::descriptor;
  }
};

/// Later work must never commit what a guard meant to undo.
class undo_or_close_job final : public undo_job {
 public:
  using undo_job::undo_job;

 private:
  // Nobody can cancel a cleanup.
  std::optional<std::chrono::milliseconds> timeout() const override {
    return core().link.cancel_timeout();
  }

  job_need step() override {
    try {
      return undo_job::step();
    } catch (...) {
      core().link.close();
      throw;
    }
  }
};

/// What a transaction and a savepoint have in common: unless it has ended, it undoes its scope.
class async_guard {
 public:
  async_guard() = default;
  async_guard(std::shared_ptr<async_core> core, std::shared_ptr<shared_scope> shared) noexcept
      : core_(std::move(core)), shared_(std::move(shared)) {}
  async_guard(async_guard&&) noexcept = default;
  async_guard& operator=(async_guard&& other) noexcept {
    const async_guard replaced{std::move(*this)};
    core_ = std::move(other.core_);
    shared_ = std::move(other.shared_);
    return *this;
  }
  ~async_guard() {
    if (!shared_ || shared_->ended) return;
    clean_up_later<undo_or_close_job>(*core_, shared_);
  }

  ending how_ended() const noexcept {
    return shared_ && shared_->ended ? shared_->scope.how_ended() : ending::none;
  }

  template <class Job, class Token>
  auto start(Token&& token) const {
    if (!shared_)
      throw usage_error{"the transaction or savepoint has been moved from, or never began"};
    return launch(core_, std::make_unique<Job>(shared_), std::forward<Token>(token));
  }

 private:
  std::shared_ptr<async_core> core_;
  std::shared_ptr<shared_scope> shared_;
};

/// Begins a transaction, or a savepoint in one, and gives its `Guard`.
template <class Guard>
class begin_job final : public scope_job {
 public:
  explicit begin_job(const transaction_options& options)
      : scope_job(std::make_shared<shared_scope>()),
        options_(options),
        snapshot_(options.snapshot) {}
  explicit begin_job(std::shared_ptr<shared_scope> within)
      : scope_job(std::make_shared<shared_scope>()), within_(std::move(within)) {}
  Guard take() { return access::make<Guard>(opened()); }

 private:
  async_guard opened() {
    scope().opened();
    return {core().shared_from_this(), shared_};
  }

  job_need step() override {
    if (!running_) {
      options_.snapshot = snapshot_;
      scope() =
          within_ ? within_->scope.nested() : transaction_scope{core().link.driven(), options_};
    }
    try {
      const purpose goal = scope().opens_by_script() ? purpose::script : purpose::execute;
      return run(goal, scope().opening_sql()) ? job_need::nothing_more : job_need::descriptor;
    } catch (const server_error&) {
      // A cancelled BEGIN or a refused snapshot leaves a failed transaction, which a dropped guard
      // ends.
      if (!within_) opened();
      throw;
    }
  }

  transaction_options options_;
  std::string snapshot_;
  std::shared_ptr<shared_scope> within_;
};

}  // namespace pgflume::detail
