#pragma once

#include <pgflume/detail/api.hpp>
#include <pgflume/detail/exchange.hpp>

namespace pgflume::detail {

/// An exchange that sleeps where it must wait. Destroyed before its end, it leaves early, so that
/// the connection is ready or closed.
class PGFLUME_API blocking_exchange : public exchange {
 public:
  /// Returns once the columns are known, data is wanted, or the statement has ended.
  blocking_exchange(std::shared_ptr<engine> driven, purpose goal, const query_state& statement,
                    const row_formats& typed_formats = {},
                    commit_point commits = commit_point::with_statement);
  blocking_exchange(const blocking_exchange&) = delete;
  blocking_exchange& operator=(const blocking_exchange&) = delete;
  ~blocking_exchange();

  /// Where the constructor's wait ended.
  progress first() const noexcept { return first_; }
  /// Anything but `must_wait`.
  progress wait();
  /// Waits for the end of a request that delivers no more rows.
  summary finish();
  /// Drops the exchange, and waits until it is over.
  void give_up(bool silently) noexcept;

 private:
  progress first_;
};

/// Sleeps until it is worth advancing the engine again, after a `must_wait`.
void sleep_until_ready(engine& driven);

/// Closes, and waits until the cancel request for a running query has arrived, since the process
/// may be about to exit.
void close_blocking(engine& driven) noexcept;

}  // namespace pgflume::detail
