#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <type_traits>
#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <pgflume/asio/async_connection.hpp>
#include <pgflume/asio/connection_pool.hpp>
#include <pgflume/transact.hpp>

#ifdef BOOST_ASIO_HAS_CO_AWAIT
namespace pgflume {
namespace detail {

template <class Result>
concept awaitable_result = std::is_same_v<Result, asio::awaitable<typename Result::value_type>>;

// GCC warns of a coroutine in a header whose frame holds the caller's lambda, so this hides it.
template <class Outcome>
using any_work = std::function<asio::awaitable<Outcome>(async_connection&, async_transaction&)>;

template <class Outcome>
asio::awaitable<Outcome> run_transaction(async_connection& db, const any_work<Outcome>& work,
                                         retry_policy& retries) {
  const transaction_options each = retries.transaction();
  async_transaction guard = co_await db.async_begin(each, asio::use_awaitable);
  try {
    if constexpr (std::is_void_v<Outcome>) {
      co_await work(db, guard);
      if (needs_commit(how_ended(guard))) co_await guard.async_commit(asio::use_awaitable);
    } else {
      Outcome outcome = co_await work(db, guard);
      if (needs_commit(how_ended(guard))) co_await guard.async_commit(asio::use_awaitable);
      co_return std::move(outcome);
    }
  } catch (...) {
    retries.note(how_ended(guard));
    throw;
  }
}

template <class Outcome>
asio::awaitable<Outcome> run_until_committed(async_connection& db, any_work<Outcome> work,
                                             transact_options options) {
  for (retry_policy retries{options};;) {
    try {
      co_return co_await run_transaction<Outcome>(db, work, retries);
    } catch (const error& failure) {
      if (!retries.allow(failure)) throw;
    }
    asio::steady_timer timer{db.get_executor(), retries.pause()};
    co_await timer.async_wait(asio::use_awaitable);
  }
}

template <class Outcome>
asio::awaitable<Outcome> run_until_committed(connection_pool& pool, any_work<Outcome> work,
                                             transact_options options) {
  for (retry_policy retries{options};;) {
    pooled_connection lease;
    try {
      lease = co_await pool.async_acquire(options.acquire_timeout, asio::use_awaitable);
      co_return co_await run_transaction<Outcome>(*lease, work, retries);
    } catch (const error& failure) {
      if (!retries.allow_on_new_lease(failure, lease && lease->is_open())) throw;
    }
    lease = {};
    asio::steady_timer timer{pool.get_executor(), retries.pause()};
    co_await timer.async_wait(asio::use_awaitable);
  }
}

/// `source` is a connection or a pool, and `work` takes a connection and a guard.
template <class Source, class Work, class Token>
auto start_transact(Source& source, Work work, const transact_options& options, Token&& token) {
  using returned = std::invoke_result_t<Work&, async_connection&, async_transaction&>;
  static_assert(awaitable_result<returned>,
                "pgflume: the work of async_transact is a coroutine: write "
                "[&](...) -> boost::asio::awaitable<void> { co_await ...; }");
  if constexpr (awaitable_result<returned>) {
    using outcome = typename returned::value_type;
    const auto start = [&source, options](auto handler, Work owned) {
      const asio::any_io_executor executor =
          asio::get_associated_executor(handler, source.get_executor());
      const auto call = [kept = std::make_shared<Work>(std::move(owned))](
                            async_connection& db, async_transaction& guard) {
        return (*kept)(db, guard);
      };
      asio::co_spawn(executor, run_until_committed<outcome>(source, call, options),
                     std::move(handler));
    };
    return asio::async_initiate<Token, typename completion<outcome>::signature>(start, token,
                                                                                std::move(work));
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
  static_assert(detail::plain_work<Work, async_transaction>,
                "pgflume: the work of async_transact(db, work) takes nothing, or the guard: a "
                "pgflume::async_transaction&");
  if constexpr (detail::plain_work<Work, async_transaction>) {
    auto run = [own = std::move(work)](async_connection& /*db*/, async_transaction& guard) mutable {
      return detail::call_work(own, guard);
    };
    return detail::start_transact(db, std::move(run), options, std::forward<Token>(token));
  }
}

/// As `transact` on a pool, which must stay in its place likewise. `work` takes the
/// `async_connection&`, and may take the `async_transaction&` after it.
template <class Work, class Token>
auto async_transact(connection_pool& pool, Work work, const transact_options& options,
                    Token&& token) {
  static_assert(detail::pooled_work<Work, async_connection, async_transaction>,
                "pgflume: the work of async_transact(pool, work) takes the leased connection: a "
                "pgflume::async_connection&, and perhaps a pgflume::async_transaction& after it");
  if constexpr (detail::pooled_work<Work, async_connection, async_transaction>) {
    auto run = [own = std::move(work)](async_connection& db, async_transaction& guard) mutable {
      return detail::call_work(own, db, guard);
    };
    return detail::start_transact(pool, std::move(run), options, std::forward<Token>(token));
  }
}

template <class Work, class Token>
auto async_transact(async_connection& db, Work work, Token&& token) {
  return async_transact(db, std::move(work), transact_options{}, std::forward<Token>(token));
}

template <class Work, class Token>
auto async_transact(connection_pool& pool, Work work, Token&& token) {
  return async_transact(pool, std::move(work), transact_options{}, std::forward<Token>(token));
}

}  // namespace pgflume
#endif
