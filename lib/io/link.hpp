#pragma once

#include <libpq-fe.h>

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include <pgflume/detail/process_mark.hpp>

#include "io/transport.hpp"
#include "session/settings.hpp"

namespace pgflume::io {

/// A connection that libpq made and authenticated, and that we read and write from then on.
/// libpq's own view of it is stale after the first query.
class link {
 public:
  /// Blocks. Throws `connect_error`.
  link(const std::string& conninfo, const std::map<std::string, std::string>& default_keywords);
  link(const link&) = delete;
  link& operator=(const link&) = delete;
  ~link();

  transport& stream() const noexcept { return *transport_; }
  int socket() const noexcept { return PQsocket(handle_.get()); }
  int backend_pid() const noexcept { return PQbackendPID(handle_.get()); }
  /// Only to build cancel requests from.
  PGconn* handle() const noexcept { return handle_.get(); }

  /// Copies the settings that the server reported at start-up.
  void copy_settings(session::settings& settings) const;

  /// Has libpq read the rest of a message that it began during the login. Under TLS there is no way
  /// to hand it bytes, so the message is dropped.
  void finish_message(std::string_view rest) const;

 private:
  detail::process_mark process_;
  std::shared_ptr<PGconn> handle_;
  std::shared_ptr<transport> transport_;
};

}  // namespace pgflume::io
