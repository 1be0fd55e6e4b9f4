// The floor: sends a query and reads the answer without looking into it. `discard` reports the
// answer's size; `record` writes it to standard output, for the microbenchmarks.

#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <system_error>
#include <thread>
#include <vector>

#include <pgflume/detail/layout.hpp>

#include "client.hpp"
#include "io/coalescer.hpp"
#include "libpq.hpp"
#include "wire/read_buffer.hpp"

namespace {

using namespace std::literals;

std::string message(char type, std::string_view body) {
  std::string bytes(5, type);
  pgflume::detail::store_big_endian(&bytes[1], static_cast<std::uint32_t>(body.size() + 4));
  return bytes.append(body);
}

// Parse, Bind, Describe, Execute and Sync. Terminate follows, so that the answer ends where the
// stream does and nothing need be framed.
std::string request_for(const std::string& sql) {
  return message('P', '\0' + sql + std::string(3, '\0')) + message('B', std::string(8, '\0')) +
         message('D', "P\0"sv) + message('E', std::string(5, '\0')) + message('S', "") +
         message('X', "");
}

std::size_t checked(ssize_t outcome, const char* call) {
  if (outcome < 0) throw std::system_error{errno, std::generic_category(), call};
  return static_cast<std::size_t>(outcome);
}

// Pauses as pgflume does. Waking for each of the server's flushes costs more than parsing them, so
// a loop without the pauses would be no floor.
void read_to_end(int socket, auto on_bytes) {
  std::vector<char> buffer(pgflume::wire::read_buffer::usual_size);
  pgflume::io::coalescer pacer;
  while (const std::size_t size = checked(recv(socket, buffer.data(), buffer.size(), 0), "recv")) {
    on_bytes(std::string_view{buffer.data(), size});
    pacer.on_read(size);
    if (size == buffer.size()) continue;
    if (const auto resume = pacer.on_drained(pgflume::io::clock::now())) {
      std::this_thread::sleep_until(*resume);
    }
  }
}

/// The row count in the CommandComplete at the end of an answer.
std::uint64_t rows_reported(const std::string& tail) {
  constexpr std::string_view tag = "SELECT ";
  const std::size_t at = tail.rfind(tag);
  if (at == std::string::npos || !tail.ends_with("\0Z\0\0\0\5I"sv)) {
    throw std::runtime_error{"the query did not complete"};
  }
  return std::stoull(tail.substr(at + tag.size()));
}

void run(const bench::job& work) {
  const bool record = work.mode == "record";
  if (!record && work.mode != "discard") bench::reject_mode(work);
  const bench::libpq::connection db = bench::libpq::connect(work.conninfo);
  if (PQsslInUse(db.get()) != 0) throw std::invalid_argument{"the floor does not speak TLS"};
  const int socket = PQsocket(db.get());
  checked(fcntl(socket, F_SETFL, 0), "fcntl");  // libpq left it non-blocking.
  const std::string request = request_for(work.sql);
  checked(send(socket, request.data(), request.size(), MSG_NOSIGNAL), "send");

  constexpr std::size_t tail_size = 48;
  std::string tail;
  std::uint64_t wire_bytes = 0;
  read_to_end(socket, [&](std::string_view bytes) {
    wire_bytes += bytes.size();
    tail += bytes.substr(bytes.size() - std::min(bytes.size(), tail_size));
    tail.erase(0, tail.size() - std::min(tail.size(), tail_size));
    if (record) std::cout << bytes;
  });

  const std::uint64_t rows = rows_reported(tail);
  if (!record) std::cout << R"({"rows": )" << rows << R"(, "wire_bytes": )" << wire_bytes << "}\n";
  if (!std::cout.flush()) throw std::runtime_error{"could not write the output"};
}

}  // namespace

int main(int argc, char** argv) { return bench::client_main(argc, argv, run); }
