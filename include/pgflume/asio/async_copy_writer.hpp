#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <pgflume/detail/asio/load_jobs.hpp>
#include <pgflume/detail/asio/operation.hpp>
#include <pgflume/detail/load_row.hpp>

namespace pgflume {

/// A running load, as `copy_writer`. Dropped before `async_finish`, it loads nothing: the COPY is
/// failed in the background, ahead of the connection's next operation.
template <class... Ts>
class async_copy_writer {
 public:
  async_copy_writer() = default;
  async_copy_writer(async_copy_writer&&) noexcept = default;
  async_copy_writer& operator=(async_copy_writer&& other) noexcept {
    const async_copy_writer replaced{std::move(*this)};
    core_ = std::move(other.core_);
    open_ = std::move(other.open_);
    buffer_ = std::move(other.buffer_);
    return *this;
  }
  ~async_copy_writer() {
    if (open_ && !open_->ended) detail::clean_up_later<detail::leave_job>(*core_, open_);
  }

  /// Only copies the row into memory, so flush once `is_full()`. Not during one of the operations.
  template <class... Values>
  void write(const Values&... values) {
    detail::load_shape<Ts...>::append(*buffer(), values...);
  }
  bool is_full() const { return buffer()->is_full(); }

  /// Completes with `(std::exception_ptr)` once the rows so far are sent. Cancelling it or
  /// `async_finish` cancels the load, unless the server has taken the last row.
  template <class Token>
  auto async_flush(Token&& token) {
    return detail::launch(core_, std::make_unique<detail::flush_job>(open_, buffer()),
                          std::forward<Token>(token));
  }

  /// Completes with `(std::exception_ptr, summary)`.
  template <class Token>
  auto async_finish(Token&& token) {
    return detail::launch(core_, std::make_unique<detail::finish_load_job>(open_, buffer()),
                          std::forward<Token>(token));
  }

  /// After `async_finish`, as `copy_writer::warnings()`.
  const std::vector<std::string>& warnings() const { return buffer()->warnings(); }

 private:
  friend detail::access;
  async_copy_writer(std::shared_ptr<detail::async_core> core,
                    std::shared_ptr<detail::open_exchange> open,
                    std::shared_ptr<detail::load_buffer> buffer) noexcept
      : core_(std::move(core)), open_(std::move(open)), buffer_(std::move(buffer)) {}

  const std::shared_ptr<detail::load_buffer>& buffer() const {
    if (!buffer_) throw usage_error{"the load has been moved from, or never started"};
    return buffer_;
  }

  std::shared_ptr<detail::async_core> core_;
  std::shared_ptr<detail::open_exchange> open_;
  std::shared_ptr<detail::load_buffer> buffer_;
};

}  // namespace pgflume
