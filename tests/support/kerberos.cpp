#include "support/kerberos.hpp"

#include <sstream>

#include "support/daemon.hpp"

namespace pgflume::test {
namespace {

// Serves clients and the KDC alike. With DNS off, nothing leaves loopback.
std::string configuration(const temp_directory& directory) {
  const std::string address = "127.0.0.1:" + std::to_string(free_port());
  std::ostringstream text;
  text << "[libdefaults]\n"
       << "default_realm = PGFLUME.TEST\n"
       << "dns_lookup_kdc = false\n"
       << "dns_lookup_realm = false\n"
       << "dns_canonicalize_hostname = false\n"
       << "rdns = false\n"
       << "[logging]\n"
       << "kdc = STDERR\n"
       << "[realms]\n"
       << "PGFLUME.TEST = {\n"
       << "kdc = " << address << '\n'
       << "kdc_listen = " << address << '\n'
       << "kdc_tcp_listen = " << address << '\n'
       << "database_name = " << (directory / "principals").string() << '\n'
       << "key_stash_file = " << (directory / "stash").string() << '\n'
       << "}\n";
  return text.str();
}

void add_principal(const std::string& name, const std::string& keytab) {
  output_of(tied_to_caller({"kadmin.local", "add_principal", "-randkey", name}));
  output_of(tied_to_caller({"kadmin.local", "ktadd", "-k", keytab, name}));
}

}  // namespace

kerberos_realm::kerberos_realm() {
  write_file(directory_ / "krb5.conf", configuration(directory_));
  // Under root, the server runs as another user. The keys stay private.
  output_of({"chmod", "a+rX", directory_.path(), directory_ / "krb5.conf"});
  environment_.set("KRB5_CONFIG", directory_ / "krb5.conf");
  environment_.set("KRB5_KDC_PROFILE", directory_ / "krb5.conf");
  environment_.set("KRB5CCNAME", directory_ / "tickets");
  environment_.set("KRB5RCACHETYPE", "none");

  output_of(tied_to_caller({"kdb5_util", "create", "-s", "-P", "throw-away"}));
  add_principal("alice", directory_ / "alice.keytab");
  add_principal("postgres/127.0.0.1", directory_ / "postgres.keytab");
  await_log(kdc_.emplace(tied_to_caller({"krb5kdc", "-n"})), "commencing operation");
  output_of({"kinit", "-k", "-t", directory_ / "alice.keytab", "alice"});
}

}  // namespace pgflume::test
