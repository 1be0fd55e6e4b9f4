// The example HTTP server, read by a plain socket so that the test sees the chunks themselves.

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "support/catch.hpp"
#include "support/daemon.hpp"
#include "support/eventually.hpp"
#include "support/server.hpp"

namespace pgflume::test {
namespace {

class http_server {
 public:
  explicit http_server(const std::string& sql)
      : program_(tied_to_caller({PGFLUME_EXAMPLES "/http_server",
                                 shared_server().conninfo() + " application_name=http", sql}),
                 // AddressSanitizer would keep freed memory.
                 {.environment = {{"ASAN_OPTIONS", "quarantine_size_mb=0"}}}) {
    REQUIRE(eventually([&] { return program_.out().ends_with('\n'); }));
  }

  std::uint16_t port() const { return static_cast<std::uint16_t>(std::stoi(program_.out())); }

  long peak_kilobytes() const {
    const std::string status =
        output_of({"cat", "/proc/" + std::to_string(program_.id()) + "/status"});
    return std::stol(status.substr(status.find("VmHWM:") + 6));
  }

 private:
  process program_;
};

struct response {
  std::string status;
  std::string body{};
  bool has_final_chunk = false;
};

response parse(std::string_view raw) {
  REQUIRE(raw.starts_with("HTTP/1.1 "));
  response parsed{.status = std::string{raw.substr(9, 3)}};
  raw.remove_prefix(raw.find("\r\n\r\n") + 4);
  while (!raw.empty() && raw != "0\r\n\r\n") {
    const std::size_t start = raw.find("\r\n") + 2;
    const std::size_t size = std::stoul(std::string{raw.substr(0, start)}, nullptr, 16);
    if (size == 0) FAIL("bytes follow the final chunk");
    parsed.body += raw.substr(start, size);
    raw = raw.substr(start + size + 2);
  }
  parsed.has_final_chunk = !raw.empty();
  return parsed;
}

class request {
 public:
  request(const http_server& server, const std::string& line) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(server.port());
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    const timeval limit{60, 0};
    REQUIRE(::setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0);
    REQUIRE(::connect(socket_, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0);
    const std::string text = line + "\r\nHost: localhost\r\n\r\n";
    REQUIRE(::write(socket_, text.data(), text.size()) == std::ssize(text));
  }
  request(const request&) = delete;
  request& operator=(const request&) = delete;
  ~request() { ::close(socket_); }

  response read() const {
    std::string raw;
    std::array<char, 4096> block{};
    ssize_t size = 0;
    while ((size = ::read(socket_, block.data(), block.size())) > 0)
      raw.append(block.data(), static_cast<std::size_t>(size));
    REQUIRE(size == 0);
    return parse(raw);
  }

 private:
  int socket_ = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
};

std::string rows_up_to(const std::string& last) {
  return R"(select i, repeat(E'a\tb' || i, 100), nullif(i % 3, 0) from generate_series(1, )" +
         last + "::int) i";
}

// Several looks in a row, since a server that is being read also waits now and then.
bool query_stalls() {
  int looks = 0;
  return eventually([&] {
    const std::string waiting = shared_server().psql(
        "select count(*) from pg_stat_activity "
        "where application_name = 'http' and wait_event = 'ClientWrite'");
    looks = waiting.starts_with('1') ? looks + 1 : 0;
    return looks == 5;
  });
}

TEST_CASE("the HTTP example streams to a slow client in flat memory", "[examples][http]") {
  const http_server server{rows_up_to("$1")};
  CHECK(request{server, "GET /8000 HTTP/1.1"}.read().has_final_chunk);
  const long before = server.peak_kilobytes();

  const request slow{server, "GET /80000 HTTP/1.1"};
  REQUIRE(query_stalls());
  CHECK(request{server, "GET /3 HTTP/1.1"}.read().body ==
        shared_server().copy_out(rows_up_to("3")));

  const response whole = slow.read();
  CHECK(whole.status == "200");
  CHECK(whole.has_final_chunk);
  CHECK(whole.body.size() > 64'000'000);
  CHECK((whole.body == shared_server().copy_out(rows_up_to("80000"))));
  CHECK(server.peak_kilobytes() - before < 8000);
}

TEST_CASE("the HTTP example outlives more deserters than it has connections", "[examples][http]") {
  const http_server server{"select generate_series(1, $1::bigint)"};
  for (int client = 0; client < 6; ++client) request{server, "GET /1000000000000 HTTP/1.1"};
  CHECK(request{server, "GET /2 HTTP/1.1"}.read().body == "1\n2\n");
}

TEST_CASE("the HTTP example never passes a failure off as a whole result", "[examples][http]") {
  const http_server server{"select i, 1 / (50000 - i) from generate_series(1, $1::int) i"};

  const response broken = request{server, "GET /60000 HTTP/1.1"}.read();
  CHECK(broken.status == "200");
  CHECK(broken.body.starts_with("1\t0\n"));
  CHECK_FALSE(broken.has_final_chunk);

  CHECK(request{server, "GET /1);select(1 HTTP/1.1"}.read().status == "500");
  CHECK(request{server, "GET /1 HTTP/1.0"}.read().status == "400");
  CHECK(request{server, "DELETE /1 HTTP/1.1"}.read().status == "400");

  const response empty = request{server, "GET /0 HTTP/1.1"}.read();
  CHECK(empty.body.empty());
  CHECK(empty.has_final_chunk);
}

}  // namespace
}  // namespace pgflume::test
