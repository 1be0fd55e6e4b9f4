#include "arrow_loader/openssl_paths.hpp"

#include <array>
#include <cstdlib>
#include <new>

namespace pgflume::tools {
namespace {

struct openssl_path {
  const char* variable;
  const char* value;
  bool was_added = false;
};

std::array<openssl_path, 3> system_paths{{{"OPENSSL_CONF", PGFLUME_OPENSSL_DIR "/openssl.cnf"},
                                          {"SSL_CERT_DIR", PGFLUME_OPENSSL_DIR "/certs"},
                                          {"SSL_CERT_FILE", PGFLUME_OPENSSL_DIR "/cert.pem"}}};

}  // namespace

void use_system_openssl_paths() {
  if (*PGFLUME_OPENSSL_DIR == '\0') return;
  for (openssl_path& path : system_paths) {
    path.was_added = std::getenv(path.variable) == nullptr;
    if (::setenv(path.variable, path.value, 0) != 0) throw std::bad_alloc{};
  }
}

void forget_system_openssl_paths() {
  for (const openssl_path& path : system_paths) {
    if (path.was_added) ::unsetenv(path.variable);
  }
}

}  // namespace pgflume::tools
