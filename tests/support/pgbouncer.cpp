#include "support/pgbouncer.hpp"

#include <sstream>

#include "support/daemon.hpp"

namespace pgflume::test {
namespace {

std::string write_configuration(const server& postgres, int port, int pool_size) {
  std::ostringstream text;
  text << "[databases]\n"
       << "* = host=" << postgres.directory().string() << " port=" << postgres.port()
       << " user=postgres\n"
       << "[pgbouncer]\n"
       << "listen_addr = 127.0.0.1\n"
       << "listen_port = " << port << '\n'
       << "unix_socket_dir =\n"
       << "auth_type = any\n"
       << "pool_mode = transaction\n"
       << "default_pool_size = " << pool_size << '\n';
  return postgres.add_file("pgbouncer-" + std::to_string(port) + ".ini", text.str());
}

}  // namespace

pgbouncer::pgbouncer(const server& postgres, int pool_size)
    : port_(free_port()),
      process_(tied_to_caller_unprivileged(
          {"pgbouncer", write_configuration(postgres, port_, pool_size)})) {
  await_log(process_, "process up");
}

std::string pgbouncer::conninfo(std::string_view database) const {
  return "host=127.0.0.1 port=" + std::to_string(port_) +
         " user=postgres gssencmode=disable sslmode=disable dbname='" + std::string{database} + "'";
}

}  // namespace pgflume::test
