#include "support/server.hpp"

#include <csignal>
#include <filesystem>
#include <string>

#include "support/catch.hpp"
#include "support/eventually.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace pgflume::test {

TEST_CASE("each route to the test server uses the transport that it names") {
  const server& postgres = shared_server();
  const auto transport = [&](route way) {
    return postgres.psql(
        "select inet_client_addr(), ssl from pg_stat_ssl where pid = pg_backend_pid()",
        postgres.conninfo(way));
  };
  CHECK(transport(route::unix_socket) == "|f\n");
  CHECK(transport(route::tcp) == "127.0.0.1|f\n");
  CHECK(transport(route::tls) == "127.0.0.1|t\n");
}

TEST_CASE("a test server goes away when its owner is killed") {
  process owner{{"sleep", "600"}};
  std::string directory = output_of(
      {"bash", source_path("scripts/lib/postgres.sh"), "start", std::to_string(owner.id())});
  directory.pop_back();
  const process_options target{
      .environment = {{"PGHOST", "127.0.0.1"},
                      {"PGPORT", std::to_string(std::stoi(read_file(directory + "/port")))}}};
  const std::string is_ready = std::filesystem::canonical(directory + "/bin/pg_isready");
  REQUIRE(run({is_ready}, target).status == 0);

  owner.signal(SIGKILL);
  CHECK(eventually([&] { return !std::filesystem::exists(directory); }));
  CHECK(run({is_ready}, target).status != 0);
}

}  // namespace pgflume::test
