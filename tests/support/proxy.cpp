#include "support/proxy.hpp"

#include <arpa/inet.h>
#include <linux/filter.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

namespace pgflume::test {
namespace {

constexpr int poll_interval_ms = 5;

sockaddr_in loopback(int port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(static_cast<std::uint16_t>(port));
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return address;
}

sockaddr* generic(sockaddr_in& address) { return reinterpret_cast<sockaddr*>(&address); }

void send_at_once(int socket) {
  const int on = 1;
  ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

void drop_all_packets(int socket) {
  sock_filter keep_nothing{BPF_RET | BPF_K, 0, 0, 0};
  const sock_fprog program{1, &keep_nothing};
  ::setsockopt(socket, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof program);
}

}  // namespace

proxy::proxy(const server& behind)
    : behind_(behind), listener_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  if (::bind(listener_, generic(address), size) != 0 || ::listen(listener_, SOMAXCONN) != 0 ||
      ::getsockname(listener_, generic(address), &size) != 0) {
    throw std::runtime_error{"the proxy cannot listen"};
  }
  port_ = ntohs(address.sin_port);
  acceptor_ = std::thread{[this] { accept_all(); }};
}

proxy::~proxy() {
  closing_ = true;
  ::shutdown(listener_, SHUT_RDWR);
  acceptor_.join();
  for (std::thread& running : relays_) running.join();
  ::close(listener_);
}

std::string proxy::conninfo(route way) const {
  return behind_.conninfo(way) + " port=" + std::to_string(port_);
}

void proxy::cut_after(std::size_t bytes, sender from) {
  const std::lock_guard lock{mutex_};
  traffic(from).allowance = bytes;
}

void proxy::replace_after(std::size_t bytes, std::string script) {
  const std::lock_guard lock{mutex_};
  downward_.allowance = bytes;
  downward_.script = std::move(script);
}

void proxy::replace_after_mark(std::string mark, std::string script) {
  const std::lock_guard lock{mutex_};
  mark_ = std::move(mark);
  downward_.script = std::move(script);
}

void proxy::splice_after_login(std::string first, std::string rest) {
  const std::lock_guard lock{mutex_};
  splice_first_ = std::move(first);
  splice_rest_ = std::move(rest);
}

std::size_t proxy::passed(sender from) {
  const std::lock_guard lock{mutex_};
  return traffic(from).passed;
}

std::size_t proxy::take_round_trips() {
  const std::lock_guard lock{mutex_};
  return std::exchange(round_trips_, 0);
}

std::string proxy::take_recording() {
  const std::lock_guard lock{mutex_};
  return std::exchange(recording_, {});
}

void proxy::accept_all() {
  for (int client = 0; (client = ::accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
    relays_.emplace_back([this, client] { relay(client); });
  }
}

void proxy::relay(int client) {
  std::this_thread::sleep_for(delay_.load());
  const int upstream = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in address = loopback(behind_.port());
  bool open = ::connect(upstream, generic(address), sizeof address) == 0;
  send_at_once(client);
  send_at_once(upstream);
  while (open && !closing_) {
    std::array<pollfd, 2> ends{{{client, POLLIN, 0}, {upstream, POLLIN, 0}}};
    ::poll(ends.data(), stalled_ ? 0 : ends.size(), poll_interval_ms);
    if (vanished_) drop_all_packets(client);
    if (stalled_) continue;
    if (ends[0].revents != 0) open = pass(client, upstream, sender::client);
    if (open && ends[1].revents != 0) open = pass(upstream, client, sender::server);
  }
  ::close(upstream);
  ::close(client);
}

bool proxy::pass(int from, int to, sender source) {
  std::array<char, 65536> buffer;
  const ssize_t received = ::recv(from, buffer.data(), buffer.size(), 0);
  if (received <= 0) return false;
  std::string_view bytes{buffer.data(), static_cast<std::size_t>(received)};
  bool cut = false;
  std::string replaced;
  {
    const std::lock_guard lock{mutex_};
    direction& way = traffic(source);
    if (source == sender::server && !mark_.empty()) {
      const std::size_t at = std::string{recording_}.append(bytes).find(mark_);
      if (at != std::string::npos)
        way.allowance = at + std::exchange(mark_, {}).size() - recording_.size();
    }
    cut = bytes.size() > way.allowance;
    bytes = bytes.substr(0, way.allowance);
    way.allowance = cut ? SIZE_MAX : way.allowance - bytes.size();
    way.passed += bytes.size();
    if (source == sender::server) recording_ += bytes;
    if (std::exchange(last_sender_, source) != source && source == sender::server) ++round_trips_;
    if (cut && way.script) {
      bytes = replaced.append(bytes).append(*way.script);
      stalled_ = true;
      cut = false;
    } else if (source == sender::server && splice_first_.empty() && !splice_rest_.empty()) {
      bytes = replaced.append(std::exchange(splice_rest_, {})).append(bytes);
    } else if (!splice_first_.empty() && bytes.ends_with({"Z\0\0\0\5I", 6})) {
      bytes = replaced.append(bytes).append(std::exchange(splice_first_, {}));
    }
  }
  while (!bytes.empty() && !closing_) {
    const ssize_t sent = ::send(to, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0 && errno != EAGAIN) return false;
    bytes.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(sent, 0)));
    pollfd end{to, POLLOUT, 0};
    if (!bytes.empty()) ::poll(&end, 1, poll_interval_ms);
  }
  return !cut;
}

}  // namespace pgflume::test
