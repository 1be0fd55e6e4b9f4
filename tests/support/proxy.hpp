#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "support/server.hpp"

namespace pgflume::test {

enum class sender { server, client };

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
  /// The same, and not even TCP answers the clients, as if the server's machine had gone.
  void vanish() { vanished_ = stalled_ = true; }
  /// Holds each new connection back for this long, and with it every cancel request.
  void delay_new_connections(std::chrono::milliseconds delay) { delay_ = delay; }
  /// Passes this many more bytes, and closes the connection that carries the next.
  void cut_after(std::size_t bytes, sender from = sender::server);
  /// Passes this many more of the server's bytes, sends `script` for the next, and then stalls.
  void replace_after(std::size_t bytes, std::string script);
  /// The same, once the server has sent `mark`, for a place that follows bytes of varying length.
  void replace_after_mark(std::string mark, std::string script);
  /// Sends `first` with the server's next ReadyForQuery, and `rest` ahead of what it sends then.
  void splice_after_login(std::string first, std::string rest);
  /// How many bytes have been passed so far.
  std::size_t passed(sender from);
  /// How often the server has answered since the last call, logins included.
  std::size_t take_round_trips();
  /// All that the server has sent since the last call.
  std::string take_recording();

 private:
  struct direction {
    std::size_t passed = 0;
    std::size_t allowance = SIZE_MAX;
    std::optional<std::string> script;
  };

  direction& traffic(sender from) { return from == sender::server ? downward_ : upward_; }
  void accept_all();
  void relay(int client);
  bool pass(int from, int to, sender source);

  const server& behind_;
  int listener_ = -1;
  int port_ = 0;
  std::atomic<bool> stalled_ = false;
  std::atomic<bool> vanished_ = false;
  std::atomic<bool> closing_ = false;
  std::atomic<std::chrono::milliseconds> delay_{};
  std::mutex mutex_;
  direction downward_;
  direction upward_;
  sender last_sender_ = sender::server;
  std::size_t round_trips_ = 0;
  std::string recording_;
  std::string mark_;
  std::string splice_first_;
  std::string splice_rest_;
  std::vector<std::thread> relays_;
  std::thread acceptor_;
};

}  // namespace pgflume::test
