#pragma once

#include <libpq-fe.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

namespace pgflume::io {

struct read_result {
  std::size_t bytes = 0;
  /// Nothing more is buffered on this side, so the next read should wait for the socket.
  bool drained = true;
};

/// A byte stream that never blocks.
class transport {
 public:
  transport() = default;
  transport(const transport&) = delete;
  transport& operator=(const transport&) = delete;
  virtual ~transport() = default;

  /// Throws `connection_error` at the end of the stream, after all bytes before it.
  virtual read_result read(std::span<char> space) = 0;

  /// How much was taken: 0 if the socket is full, and then the next call must start with the same
  /// bytes. Writing to a closed peer succeeds, so that a read can still find its reason.
  virtual std::size_t write(std::string_view bytes) = 0;
};

/// A Unix or TCP socket, which it borrows.
class plain_transport final : public transport {
 public:
  explicit plain_transport(int socket) noexcept : socket_(socket) {}

  read_result read(std::span<char> space) override;
  std::size_t write(std::string_view bytes) override;

 private:
  int socket_;
};

/// Continues the TLS session that libpq set up. It must be destroyed before the `PGconn`. Throws
/// `connect_error` if libpq's TLS library is not ours.
std::unique_ptr<transport> adopt_tls(PGconn* connection);

/// Whether bytes, or the end of the stream, wait in a socket.
bool has_input(int socket) noexcept;

/// Ends both directions of a socket at once, and so any wait on it. The descriptor stays open.
void hang_up(int socket) noexcept;

/// Asks that a Unix socket hold 2 MiB on its way out, which TCP reaches by itself. The usual 200
/// KiB last a loading server for less time than its client may have to wait for a core.
void widen_send_buffer(int socket) noexcept;

}  // namespace pgflume::io
