#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <boost/asio/io_context.hpp>

#include <pgflume/asio.hpp>

#include "support/server.hpp"

// Operations that a test can start, step through and cancel. Each is compiled only once.
namespace pgflume::test {

namespace asio = boost::asio;

struct operation {
  asio::cancellation_signal signal;
  bool done = false;
  std::exception_ptr failure;
};

template <class T>
struct operation_with : operation {
  T value{};
};

using nothing = std::tuple<>;
template <class T = nothing>
using pending = std::shared_ptr<operation_with<T>>;

template <class T>
struct recorder {
  using cancellation_slot_type = asio::cancellation_slot;
  cancellation_slot_type get_cancellation_slot() const noexcept { return target->signal.slot(); }
  void operator()(std::exception_ptr failure, T value = {}) const {
    if (std::exchange(target->done, true)) throw std::logic_error{"completed twice"};
    target->failure = std::move(failure);
    target->value = std::move(value);
  }
  pending<T> target;
};

/// `initiate` is given the completion handler.
template <class T = nothing, class Initiate>
pending<T> started(Initiate initiate) {
  auto target = std::make_shared<operation_with<T>>();
  initiate(recorder<T>{target});
  if (target->done) throw std::logic_error{"completed inside the initiating call"};
  return target;
}

/// Runs one handler. Throws if none comes.
void step(asio::io_context& io);

/// Runs the loop until the operation has completed, and gives or throws its outcome.
template <class T>
T await(asio::io_context& io, const pending<T>& running) {
  while (!running->done) step(io);
  if (running->failure) std::rethrow_exception(running->failure);
  return std::move(running->value);
}

using row_callback = std::function<void(row_view)>;
using view_range = async_range<row_view>;

pending<> connect(async_connection& db, const std::string& conninfo,
                  const connection_options& options = {});
pending<summary> execute(async_connection& db, const query& statement);
pending<summary> execute_many(async_connection& db, const query& statement, std::vector<int> sets);
pending<std::string> fetch_text(async_connection& db, const query& statement);
pending<summary> for_each(async_connection& db, const query& statement, row_callback on_row);
pending<view_range> stream(async_connection& db, const query& statement);
pending<row_batch_view<row_view>> next(view_range& rows);
pending<async_transaction> begin(async_connection& db);
pending<> commit(async_transaction& work);
pending<pooled_connection> acquire(connection_pool& pool);

/// A loop with one open connection.
struct client {
  explicit client(const std::string& conninfo = shared_server().conninfo(),
                  const connection_options& options = {});
  std::string text(const query& statement) { return await(io, fetch_text(db, statement)); }

  asio::io_context io;
  async_connection db{io.get_executor()};
};

/// A blocking connection to the shared server, to look at the others from outside.
connection& observer();
/// What the backend waits for: "" if nothing, and "gone" if it has ended.
std::string wait_event(const std::string& pid);

inline constexpr const char* endless_rows = "select generate_series(1, 1000000000000)";
inline constexpr const char* endless_sleep = "select pg_sleep(600)";
inline constexpr const char* own_pid = "select pg_backend_pid()";

}  // namespace pgflume::test
