#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include <pgflume/asio/async_connection.hpp>
#include <pgflume/detail/asio/waiter.hpp>
#include <pgflume/detail/pool_seat.hpp>

namespace pgflume::detail {

struct pool_state : pool_policy<async_connection, waiter> {
  pool_state(asio::any_io_executor loop, std::string_view target, const pool_options& settings)
      : pool_policy(target, settings), executor(std::move(loop)) {}

  static bool hand_back(async_connection& db, bool is_used) noexcept {
    const std::shared_ptr<async_core>& core = access::state(db);
    if (!core || !core->hand_back(is_used)) return false;
    core->link.restore_handlers();
    return true;
  }

  const asio::any_io_executor executor;
};

using async_seat = pool_seat<pool_state>;

}  // namespace pgflume::detail
