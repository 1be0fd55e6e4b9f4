#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace pgflume::test {

enum class route { unix_socket, tcp, tls };

/// A throw-away PostgreSQL on loopback. Its superuser `postgres` needs no password on any route.
class server {
 public:
  /// `launcher` is a command that runs the arguments that follow it.
  explicit server(std::vector<std::string> launcher = {});
  server(const server&) = delete;
  server& operator=(const server&) = delete;
  ~server();

  std::string conninfo(route way = route::unix_socket,
                       std::string_view database = "postgres") const;
  int port() const { return port_; }
  /// Holds the Unix socket and the data directory.
  const std::filesystem::path& directory() const { return directory_; }

  /// What `psql -At` prints for the SQL. Throws if psql fails.
  std::string psql(std::string_view sql, std::string_view conninfo_extra = "") const;
  /// The oracle: what the server's own `COPY (sql) TO STDOUT` prints. `conninfo_extra` is appended
  /// to the conninfo, as in "client_encoding=SJIS" or "dbname=other".
  std::string copy_out(std::string_view sql, std::string_view conninfo_extra = "") const;
  /// Writes a file under `directory()` that only the server's user may read, and gives its path.
  std::filesystem::path add_file(std::string_view name, std::string_view contents) const;
  /// Kills every session and starts again on the same port.
  void restart() const;

 private:
  std::filesystem::path directory_;
  int port_ = 0;
};

/// One server for the whole test program, started on first use, with `edge-values.sql` loaded.
const server& shared_server();

}  // namespace pgflume::test
