#pragma once

#include <exception>
#include <memory>
#include <type_traits>
#include <utility>

#include <boost/asio/compose.hpp>
#include <boost/asio/post.hpp>

#include <pgflume/detail/asio/job.hpp>

namespace pgflume::detail {

template <class Result>
struct completion {
  using signature = void(std::exception_ptr, Result);
};
template <>
struct completion<void> {
  using signature = void(std::exception_ptr);
};

/// A cancelled operation leaves its connection usable, but may have had its effect.
template <class Operation>
void enable_cancellation(Operation& self) {
  self.reset_cancellation_state(asio::enable_partial_cancellation{});
}

template <class Operation>
bool is_cancelled(Operation& self) {
  return self.get_cancellation_state().cancelled() != asio::cancellation_type::none;
}

/// Runs a job as an Asio operation, with one wait at a time and so without a strand of its own.
template <class Job>
class job_operation {
 public:
  using result = decltype(std::declval<Job&>().take());

  explicit job_operation(std::unique_ptr<Job> work) noexcept : job_(std::move(work)) {}

  template <class Self>
  void operator()(Self& self, boost::system::error_code /*why*/ = {}) {
    async_core& core = job_->core();
    if (!std::exchange(entered_, true)) {
      enable_cancellation(self);
      if (auto place = job_->enter()) return waiter::park(std::move(place), std::move(self));
      return asio::post(core.ready.get_executor(), std::move(self));
    }

    job_need need{};
    std::exception_ptr failure;
    try {
      need = job_->resume(is_cancelled(self));
    } catch (...) {
      failure = std::current_exception();
    }
    if (need == job_need::nothing_more) return complete(self, std::move(failure));
    if (need == job_need::turn) return asio::post(core.ready.get_executor(), std::move(self));
    core.ready.async_wait(asio::posix::descriptor_base::wait_read, std::move(self));
  }

 private:
  // The job goes first, so that the handler can start the next operation.
  template <class Self>
  void complete(Self& self, std::exception_ptr failure) {
    if constexpr (std::is_void_v<result>) {
      end_job();
      self.complete(std::move(failure));
    } else {
      result value = take_or_default(failure);
      end_job();
      self.complete(std::move(failure), std::move(value));
    }
  }

  result take_or_default(std::exception_ptr& failure) {
    try {
      if (!failure) return job_->take();
    } catch (...) {
      failure = std::current_exception();
    }
    return result{};
  }

  void end_job() noexcept {
    job_->release();
    job_.reset();
  }

  std::unique_ptr<Job> job_;
  bool entered_ = false;
};

template <class Job, class Token>
auto launch(std::shared_ptr<async_core> core, std::unique_ptr<Job> work, Token&& token) {
  using operation = job_operation<Job>;
  core->process.require_own();
  const asio::any_io_executor executor = core->ready.get_executor();
  work->attach(std::move(core));
  return asio::async_compose<Token, typename completion<typename operation::result>::signature>(
      operation{std::move(work)}, token, executor);
}

/// Has the link, and must give it back. Without the memory to clean up, it closes the connection.
template <class Job, class Argument>
void start_cleanup(const std::shared_ptr<async_core>& core, const Argument& argument) noexcept {
  bool job_has_link = false;
  try {
    auto work = std::make_unique<Job>(argument);
    work->adopt_link();
    job_has_link = true;
    launch(core, std::move(work), [](const auto&... /*outcome*/) {});
  } catch (...) {
    if (job_has_link) return;  // Its destructor has done the same.
    core->link.close();
    core->release();
  }
}

/// Has `Job{argument}` run in the background, ahead of the next operation. Its error is dropped.
template <class Job, class Argument>
void clean_up_later(async_core& core, Argument argument) noexcept {
  try {
    core.add_cleanup([argument](const auto& owner) { start_cleanup<Job>(owner, argument); });
  } catch (...) {
    core.close();
  }
}

}  // namespace pgflume::detail
