#include "support/daemon.hpp"

#include <netinet/in.h>
#include <pwd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <stdexcept>

#include "support/eventually.hpp"

namespace pgflume::test {

int free_port() {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int probe = socket(AF_INET, SOCK_STREAM, 0);
  const bool bound = bind(probe, generic, size) == 0 && getsockname(probe, generic, &size) == 0;
  close(probe);
  if (!bound) throw std::runtime_error{"no free port on 127.0.0.1"};
  return ntohs(address.sin_port);
}

std::vector<std::string> tied_to_caller(const std::vector<std::string>& command) {
  std::vector<std::string> tied{
      "setpriv", "--pdeathsig=KILL", "sh", "-c", R"(PATH=$PATH:/usr/sbin; exec "$@")", "sh"};
  tied.insert(tied.end(), command.begin(), command.end());
  return tied;
}

std::vector<std::string> tied_to_caller_unprivileged(const std::vector<std::string>& command) {
  std::vector<std::string> tied = tied_to_caller(command);
  if (geteuid() != 0) return tied;
  const passwd* nobody = getpwnam("nobody");
  if (nobody == nullptr) throw std::runtime_error{"there is no user named nobody"};
  tied.insert(tied.begin() + 1,
              {"--reuid=nobody", "--regid=" + std::to_string(nobody->pw_gid), "--clear-groups"});
  return tied;
}

void await_log(process& daemon, std::string_view words) {
  const auto logged = [&] { return daemon.err().find(words) != std::string::npos; };
  if (!eventually([&] { return logged() || !daemon.running(); }) || !logged()) {
    throw std::runtime_error{"a test's daemon did not start: " + daemon.err()};
  }
}

}  // namespace pgflume::test
