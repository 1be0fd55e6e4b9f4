#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "support/server.hpp"

namespace pgflume::test {

/// A TCP relay on loopback in front of a test server, which can misbehave on request.
class proxy {
 public:
  explicit proxy(const server& behind);
  proxy(const proxy&) = delete;
  proxy& operator=(const proxy&) = delete;
  ~proxy();

  /// `way` is `tcp` or `tls`.
  std::string conninfo(route way = route::tcp) const;

  /// Passes nothing more, on any connection, and closes none.
  void stall() { stalled_ = true; }
  /// Holds each new connection back for this long, and with it every cancel request.
  void delay_new_connections(std::chrono::milliseconds delay) { delay_ = delay; }
  /// Closes the connection that carries this many more bytes from the server.
  void cut_after(std::size_t bytes) { allowance_ = bytes; }
  /// All that the server has sent since the last call.
  std::string take_recording();

 private:
  void accept_all();
  void relay(int client);
  bool pass(int from, int to, bool from_server);

  const server& behind_;
  int listener_ = -1;
  int port_ = 0;
  std::atomic<bool> stalled_ = false;
  std::atomic<bool> closing_ = false;
  std::atomic<std::chrono::milliseconds> delay_{};
  std::atomic<std::size_t> allowance_ = SIZE_MAX;
  std::mutex recording_mutex_;
  std::string recording_;
  std::vector<std::thread> relays_;
  std::thread acceptor_;
};

}  // namespace pgflume::test
