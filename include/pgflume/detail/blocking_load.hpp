#pragma once

#include <memory>

#include <pgflume/connection.hpp>
#include <pgflume/detail/api.hpp>
#include <pgflume/detail/blocking_exchange.hpp>
#include <pgflume/detail/load_buffer.hpp>

namespace pgflume::detail {

/// Runs the mover's next step to its end. What it throws is for `sequence_mover::fail()`.
void run_blocking_step(sequence_mover& mover);

/// Drives a `load_buffer` over a blocking connection.
class PGFLUME_API blocking_load {
 public:
  /// Returns once the server wants rows.
  blocking_load(connection& db, load_buffer buffer);

  load_buffer& buffer() noexcept { return buffer_; }
  const load_buffer& buffer() const noexcept { return buffer_; }
  void flush();
  summary finish();

 private:
  blocking_exchange& running() const;

  load_buffer buffer_;
  std::unique_ptr<blocking_exchange> running_;
};

}  // namespace pgflume::detail
