// Streams a query's rows over HTTP as COPY text, in flat memory however slowly a client reads:
//
//     http_server "dbname=shop" 'select * from item where id >= $1' [PORT]
//     curl http://127.0.0.1:PORT/100
//
// The path, without its slash and not decoded, is the query's one parameter. The server listens on
// loopback only, and prints its port, which by default the system chooses.

#include <charconv>
#include <chrono>
#include <cstdint>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http.hpp>

#include <pgflume/asio.hpp>

namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::use_awaitable;
using asio::ip::tcp;
using boost::beast::tcp_stream;

constexpr unsigned http_1_1 = 11;
// A client that stops reading must not keep a connection of the pool for ever.
constexpr std::chrono::seconds patience{30};

struct text_sink final : pgflume::byte_sink {
  void write(std::string_view bytes) override { text += bytes; }
  std::string text;
};

asio::awaitable<void> send_header(tcp_stream& client, http::status status) {
  http::response<http::empty_body> response{status, http_1_1};
  response.set(http::field::content_type, "text/plain");
  response.keep_alive(false);
  if (status == http::status::ok) {
    response.chunked(true);
  } else {
    response.content_length(0);
  }
  http::response_serializer<http::empty_body> serializer{response};
  client.expires_after(patience);
  co_await http::async_write_header(client, serializer, use_awaitable);
}

// An exception here skips the final chunk, which tells the client that the body is not whole.
asio::awaitable<void> send_body(tcp_stream& client, pgflume::async_range<pgflume::row_view>& rows,
                                pgflume::row_batch_view<pgflume::row_view> batch) {
  text_sink chunk;
  pgflume::row_writer writer{chunk};
  while (batch) {
    chunk.text.clear();
    writer.write(batch.raw());
    writer.flush();
    // Nothing is read from the database during this wait, so the client sets the query's pace.
    client.expires_after(patience);
    co_await asio::async_write(client, http::make_chunk(asio::buffer(chunk.text)), use_awaitable);
    batch = co_await rows.async_next(use_awaitable);
  }
  client.expires_after(patience);
  co_await asio::async_write(client, http::make_chunk_last(), use_awaitable);
}

asio::awaitable<void> serve(tcp_stream client, pgflume::connection_pool& pool, std::string sql) {
  boost::beast::flat_buffer buffer;
  http::request<http::empty_body> request;
  client.expires_after(patience);
  co_await http::async_read(client, buffer, request, use_awaitable);
  // HTTP/1.0 has no chunks, and so no way to tell a whole body from a broken one.
  if (request.method() != http::verb::get || request.version() != http_1_1 ||
      !request.target().starts_with('/')) {
    co_return co_await send_header(client, http::status::bad_request);
  }

  pgflume::pooled_connection db;
  pgflume::async_range<pgflume::row_view> rows;
  pgflume::row_batch_view<pgflume::row_view> first;
  // The status waits for the first rows, so that an early failure can still change it.
  http::status status = http::status::ok;
  try {
    const pgflume::query wanted{sql, std::string{request.target().substr(1)}};
    db = co_await pool.async_acquire(use_awaitable);
    rows = co_await db->async_stream(wanted, use_awaitable);
    first = co_await rows.async_next(use_awaitable);
  } catch (const pgflume::error& failure) {
    std::cerr << failure.what() << '\n';
    status = http::status::internal_server_error;
  }
  co_await send_header(client, status);
  if (status == http::status::ok) co_await send_body(client, rows, first);
}

void log_failure(const std::exception_ptr& outcome) {
  try {
    if (outcome) std::rethrow_exception(outcome);
  } catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
  }
}

asio::awaitable<void> accept_all(tcp::acceptor& door, pgflume::connection_pool& pool,
                                 std::string sql) {
  for (;;) {
    tcp_stream client{co_await door.async_accept(use_awaitable)};
    asio::co_spawn(door.get_executor(), serve(std::move(client), pool, sql), log_failure);
  }
}

std::uint16_t parse_port(std::string_view text) {
  std::uint16_t port = 0;
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), port);
  if (fault != std::errc{} || end != text.data() + text.size())
    throw std::invalid_argument{"PORT must be a number from 0 to 65535"};
  return port;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3 && argc != 4) {
    std::cerr << "usage: http_server CONNINFO SQL [PORT]\n";
    return 1;
  }
  asio::io_context loop;
  pgflume::connection_pool pool{loop.get_executor(), argv[1], {.max_size = 4}};
  tcp::acceptor door{loop,
                     {asio::ip::address_v4::loopback(), parse_port(argc == 4 ? argv[3] : "0")}};
  std::cout << door.local_endpoint().port() << '\n' << std::flush;
  asio::co_spawn(loop, accept_all(door, pool, argv[2]), [](const std::exception_ptr& failure) {
    if (failure) std::rethrow_exception(failure);
  });
  loop.run();
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
