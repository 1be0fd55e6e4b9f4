#include "io/link.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <new>
#include <vector>

#include <pgflume/error.hpp>

#include "base/ascii.hpp"
#include "io/conninfo.hpp"
#include "io/wakeup.hpp"

namespace pgflume::io {
namespace {

PGconn* connect(const std::string& conninfo, const std::map<std::string, std::string>& defaults) {
  check_conninfo(conninfo);
  std::vector<const char*> keywords;
  std::vector<const char*> values;
  for (const auto& [keyword, value] : defaults) {
    if (keyword.find('\0') != std::string::npos || value.find('\0') != std::string::npos) {
      throw connect_error{"a default connection keyword or its value has a NUL byte"};
    }
    keywords.push_back(keyword.c_str());
    values.push_back(value.c_str());
  }
  // libpq expands only the first dbname, which has to be the conninfo.
  if (defaults.contains("dbname")) {
    throw connect_error{"dbname cannot be a default keyword: give it in the connection string"};
  }
  // Later keywords override earlier ones, and libpq expands dbname as a whole conninfo.
  keywords.insert(keywords.end(), {"dbname", nullptr});
  values.insert(values.end(), {conninfo.c_str(), nullptr});
  return PQconnectdbParams(keywords.data(), values.data(), 1);
}

[[noreturn]] void throw_connect_failure(PGconn* failed) {
  std::string message = PQerrorMessage(failed);
  while (message.ends_with('\n')) message.pop_back();
  if (PQconnectionNeedsPassword(failed) != 0) throw password_required_error{message};
  throw connect_error{message};
}

std::shared_ptr<PGconn> log_in(const std::string& conninfo,
                               const std::map<std::string, std::string>& defaults) {
  std::shared_ptr<PGconn> handle{connect(conninfo, defaults), &PQfinish};
  if (handle == nullptr) throw std::bad_alloc{};
  if (PQstatus(handle.get()) != CONNECTION_OK) throw_connect_failure(handle.get());
  return handle;
}

// Whether the session has the database's own encoding, although nobody chose that and the server
// can convert it to UTF-8. Only a finished login shows what a service file and the variables say.
bool should_be_utf8(PGconn* handle) {
  const auto reported = [handle](const char* name) -> std::string_view {
    const char* value = PQparameterStatus(handle, name);
    return value != nullptr ? value : "";
  };
  const std::string_view encoding = reported("server_encoding");
  if (encoding.empty() || encoding == "UTF8" || encoding == "SQL_ASCII" ||
      encoding == "MULE_INTERNAL" || encoding != reported("client_encoding")) {
    return false;
  }
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> given{PQconninfo(handle),
                                                                             &PQconninfoFree};
  if (given == nullptr) throw std::bad_alloc{};
  for (const PQconninfoOption* each = given.get(); each->keyword != nullptr; ++each) {
    const std::string_view keyword = each->keyword;
    std::string value = each->val != nullptr ? each->val : "";
    if (keyword == "client_encoding" && !value.empty()) return false;
    // In `options`, the server reads a name in any case, and a hyphen as an underscore.
    for (char& byte : value) byte = byte == '-' ? '_' : ascii::lower(byte);
    if (keyword == "options" && value.find("client_encoding") != value.npos) return false;
  }
  return true;
}

}  // namespace

link::link(const std::string& conninfo, const std::map<std::string, std::string>& default_keywords)
    : handle_(log_in(conninfo, default_keywords)) {
  // A second login makes UTF-8 the session's default, where a SET would not outlast RESET ALL.
  if (should_be_utf8(handle())) {
    std::map<std::string, std::string> with_utf8 = default_keywords;
    with_utf8["client_encoding"] = "UTF8";
    handle_.reset();
    handle_ = log_in(conninfo, with_utf8);
  }
  if (PQgssEncInUse(handle()) != 0) {
    throw connect_error{
        "the connection uses GSS encryption, which pgflume cannot read: set gssencmode=disable "
        "and sslmode=require to use TLS, with which GSS authentication still works"};
  }
  PQisBusy(handle());  // Parses the whole messages that came with the end of the login.
  transport_ =
      PQsslInUse(handle()) != 0 ? adopt_tls(handle()) : std::make_unique<plain_transport>(socket());
}

link::~link() {
  if (!process_.is_inherited()) return;
  detail::leave_to_parent(std::move(transport_));
  detail::leave_to_parent(std::move(handle_));
}

void link::copy_settings(session::settings& settings) const {
  // libpq has no call that lists them.
  for (const char* name :
       {"application_name", "client_encoding", "DateStyle", "default_transaction_read_only",
        "in_hot_standby", "integer_datetimes", "IntervalStyle", "is_superuser", "scram_iterations",
        "search_path", "server_encoding", "server_version", "session_authorization",
        "standard_conforming_strings", "TimeZone"}) {
    if (const char* value = PQparameterStatus(handle(), name)) settings.set(name, value);
  }
}

// libpq would read on into our replies, so for a moment its descriptor is another socket's.
void link::finish_message(std::string_view rest) const {
  if (PQsslInUse(handle()) != 0) return;
  std::array<int, 2> pair{-1, -1};
  ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, pair.data());
  const file_descriptor theirs = own_for_connection(pair[0]);
  const file_descriptor ours = own_for_connection(pair[1]);
  const int number = socket();
  const file_descriptor real = own_for_connection(::fcntl(number, F_DUPFD_CLOEXEC, 0));
  ::dup3(theirs.number(), number, O_CLOEXEC);
  constexpr std::size_t piece = 4096;
  for (std::size_t at = 0; at < rest.size() && socket() == number; at += piece) {
    const std::string_view part = rest.substr(at, piece);
    ::send(ours.number(), part.data(), part.size(), MSG_NOSIGNAL);
    PQconsumeInput(handle());
    PQisBusy(handle());
  }
  // It closes its descriptor if the bytes make no sense.
  if (socket() != number) throw protocol_error{"the server sent no valid message after the login"};
  ::dup3(real.number(), number, O_CLOEXEC);
}

}  // namespace pgflume::io
