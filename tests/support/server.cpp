#include "support/server.hpp"

#include <unistd.h>

#include <cstdlib>
#include <exception>
#include <iostream>
#include <vector>

#include "support/files.hpp"
#include "support/process.hpp"

namespace pgflume::test {
namespace {

// The caller's PG* variables could change a result, or point a test at a real database. This runs
// before main(), while there is one thread.
[[gnu::constructor]] void forget_libpq_variables() {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (text.starts_with("PG") && !text.starts_with("PGFLUME_")) {
      names.emplace_back(text.substr(0, text.find('=')));
    }
  }
  for (const std::string& name : names) unsetenv(name.c_str());
}

std::string control(const std::string& command, const std::string& argument,
                    std::vector<std::string> line = {}) {
  line.insert(line.end(), {"bash", source_path("scripts/lib/postgres.sh"), command, argument});
  const std::string output = output_of(std::move(line));
  return output.substr(0, output.find('\n'));
}

}  // namespace

server::server(std::vector<std::string> launcher)
    : directory_(control("start", std::to_string(getpid()), std::move(launcher))),
      port_(std::stoi(read_file(directory_ / "port"))) {}

server::~server() {
  try {
    control("stop", directory_);
  } catch (const std::exception& failure) {
    std::cerr << "cannot stop the test server: " << failure.what() << '\n';
  }
}

std::string server::conninfo(route way, std::string_view database) const {
  const std::string host = way == route::unix_socket ? directory_.string() : "127.0.0.1";
  return "host='" + host + "' port=" + std::to_string(port_) +
         " user=postgres gssencmode=disable sslmode=" +
         (way == route::tls ? "require" : "disable") + " dbname='" + std::string{database} + "'";
}

std::string server::psql(std::string_view sql, std::string_view conninfo_extra) const {
  return output_of(
      {directory_ / "bin/psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only",
       "--set=ON_ERROR_STOP=1", "--dbname=" + conninfo() + ' ' + std::string{conninfo_extra}},
      {.input = std::string{sql}});
}

std::string server::copy_out(std::string_view sql, std::string_view conninfo_extra) const {
  // The newline ends a trailing comment.
  return psql("copy (" + std::string{sql} + "\n) to stdout", conninfo_extra);
}

std::filesystem::path server::add_file(std::string_view name, std::string_view contents) const {
  std::filesystem::path path = directory_ / name;
  write_file(path, contents);
  output_of({"chmod", "600", path});
  output_of({"chown", "--reference", directory_, path});
  return path;
}

void server::restart() const { control("restart", directory_); }

const server& shared_server() {
  static const struct loaded_server : server {
    loaded_server() { psql(read_file(source_path("tests/support/edge-values.sql"))); }
  } instance;
  return instance;
}

}  // namespace pgflume::test
