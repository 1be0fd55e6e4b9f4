#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <pgflume/asio/async_connection.hpp>
#include <pgflume/transact.hpp>

#ifdef BOOST_ASIO_HAS_CO_AWAIT
namespace pgflume {
namespace detail {

template <class Work>
using work_result = typename decltype(call_work(std::declval<Work&>(),
                                                std::declval<async_transaction&>()))::value_type;

// GCC warns of a coroutine in a header whose frame holds the caller's lambda, so this hides it.
template <class Outcome>
using any_work = std::function<asio::awaitable<Outcome>(async_transaction&)>;

template <class Outcome>
asio::awaitable<Outcome> run_transaction(const any_work<Outcome>& work, async_transaction& guard) {
  if constexpr (std::is_void_v<Outcome>) {
    co_await work(guard);
    if (how_ended(guard) == ending::none) co_await guard.async_commit(asio::use_awaitable);
  } else {
    Outcome outcome = co_await work(guard);
    if (how_ended(guard) == ending::none) co_await guard.async_commit(asio::use_awaitable);
    co_return std::move(outcome);
  }
}

template <class Outcome>
asio::awaitable<Outcome> run_until_committed(async_connection& db, any_work<Outcome> work,
                                             transact_options options) {
  const transaction_options each{options.isolation, options.access};
  for (int runs = 1;; ++runs) {
    std::optional<std::chrono::microseconds> pause;
    async_transaction guard = co_await db.async_begin(each, asio::use_awaitable);
    try {
      co_return co_await run_transaction(work, guard);
    } catch (const server_error& failure) {
      pause = pause_before_retry(failure, runs, options);
      if (!pause || how_ended(guard) == ending::kept) throw;
    }
    guard = {};
    asio::steady_timer timer{db.get_executor(), *pause};
    co_await timer.async_wait(asio::use_awaitable);
  }
}

}  // namespace detail

/// As `transact`, for `work` that returns an `asio::awaitable`, and takes nothing or the
/// `async_transaction`. It keeps a copy of `work`, and runs it on the token's executor. `db` must
/// stay in its place until it completes, with `(std::exception_ptr)` or `(std::exception_ptr,
/// result)`.
template <class Work, class Token>
auto async_transact(async_connection& db, Work work, const transact_options& options,
                    Token&& token) {
  using outcome = detail::work_result<Work>;
  const auto start = [&db, options](auto handler, Work owned) {
    const boost::asio::any_io_executor executor =
        boost::asio::get_associated_executor(handler, db.get_executor());
    const auto call = [kept = std::make_shared<Work>(std::move(owned))](async_transaction& guard) {
      return detail::call_work(*kept, guard);
    };
    boost::asio::co_spawn(executor, detail::run_until_committed<outcome>(db, call, options),
                          std::move(handler));
  };
  return boost::asio::async_initiate<Token, typename detail::completion<outcome>::signature>(
      start, token, std::move(work));
}

template <class Work, class Token>
auto async_transact(async_connection& db, Work work, Token&& token) {
  return async_transact(db, std::move(work), transact_options{}, std::forward<Token>(token));
}

}  // namespace pgflume
#endif
