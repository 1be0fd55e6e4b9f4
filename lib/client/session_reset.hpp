#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include <pgflume/detail/exchange.hpp>

namespace pgflume::detail {

/// Takes a pool's connection from one lease to the next, for either pool. Nothing here blocks.
class session_reset {
 public:
  ~session_reset() { settle(); }

  /// As a lease is returned: sends the reset, and does not wait for its answer. False if the
  /// connection is of no further use.
  bool send(const std::shared_ptr<engine>& driven) noexcept;

  /// As the connection is about to be lent: from now on, the server has this long to answer.
  void begin_check(std::chrono::milliseconds limit) noexcept;
  /// False while the engine must wait. Throws `usage_error` if no connection of this pool can be
  /// as its hook left it, and any other error if only this one is unfit.
  bool advance(const std::shared_ptr<engine>& driven);

  /// Takes an answer that has come, so that closing the connection is no error to the server.
  void settle() noexcept;

 private:
  enum class stage { clearing, restoring, comparing, probing, ready };

  void run(const std::shared_ptr<engine>& driven, const query& request);
  bool finish_request(const engine& driven);
  bool may_be_dead(engine& driven) const noexcept;

  std::optional<exchange> running_;
  stage stage_ = stage::ready;
  std::chrono::steady_clock::time_point returned_at_;
  std::chrono::milliseconds limit_{};
};

}  // namespace pgflume::detail
