#include "io/conninfo.hpp"

#include <libpq-fe.h>

#include <algorithm>
#include <memory>
#include <new>
#include <string_view>

#include <pgflume/error.hpp>

namespace pgflume::io {
namespace {

constexpr auto npos = std::string_view::npos;

[[noreturn]] void refuse(std::string_view fault) {
  throw connect_error{"invalid connection string: " + std::string{fault}};
}

// Quoted input may itself hold quotes, so all from the first to the last goes. The exception is a
// lone quoted sign, as in: missing "=" after "secret".
std::string without_quoted_input(std::string_view message) {
  while (message.ends_with('\n')) message.remove_suffix(1);
  std::size_t first = message.find('"');
  if (first != npos &&
      (message.substr(first, 4) == "\"=\" " || message.substr(first, 4) == "\"]\" ")) {
    first = message.find('"', first + 3);
  }
  if (first == npos) return std::string{message};
  return std::string{message.substr(0, first)} + "\"...\"" +
         std::string{message.substr(message.rfind('"') + 1)};
}

bool is_host_list(std::string_view text) {
  const std::size_t comma = text.find(',');
  std::string_view host = text.substr(0, comma);
  if (host.starts_with('[')) host.remove_prefix(std::min(host.find(']'), host.size()));
  const std::size_t colon = host.find(':');
  if (colon != npos && host.find_first_not_of("0123456789", colon + 1) != npos) return false;
  return comma == npos || is_host_list(text.substr(comma + 1));
}

// With the wrong separator the password becomes part of another value, which errors do quote.
void check_separators(const PQconninfoOption* options) {
  for (; options->keyword != nullptr; ++options) {
    const std::string_view value = options->val != nullptr ? options->val : "";
    const bool is_secret = *options->dispchar == '*';
    if (!is_secret && std::string_view{options->keyword} != "options" &&
        value.find("password=") != npos) {
      refuse(std::string{"the value of "} + options->keyword +
             " holds \"password=\": separate keywords with spaces, or in a URI with ? and &");
    }
  }
}

// An unescaped @ or / in a password makes libpq take the rest for a host, a port or a database.
void check_user_part(std::string_view uri) {
  const std::string_view rest = uri.substr(uri.find("://") + 3);
  const std::string_view before_query = rest.substr(0, rest.find('?', rest.find('@')));
  const std::size_t last_at = before_query.rfind('@');
  if (last_at == npos) return;
  const std::string_view user_part = before_query.substr(0, last_at);
  const std::size_t colon = user_part.find(':');
  if (colon == npos || colon > user_part.find('/') || user_part.find_first_of("@/") == npos) return;

  // Also "host:5432/db?user=me@example" and "[::1]/db?user=me@example" come this far.
  const bool is_parameter = user_part.find('=', user_part.find('?')) != npos;
  if (is_parameter && is_host_list(user_part.substr(0, user_part.find('/')))) return;
  refuse("in a URI, write @ as %40 and / as %2F inside a user name, password or database name");
}

// libpq would send a mistyped URI, password and all, as a database's name.
bool resembles_uri(std::string_view conninfo) {
  const std::string_view head = conninfo.substr(0, conninfo.find('='));
  return head.find("://") != npos || head.find('@', head.find(':')) != npos;
}

}  // namespace

void check_conninfo(const std::string& conninfo) {
  if (conninfo.find('\0') != npos) refuse("it has a NUL byte");
  const bool is_uri = conninfo.starts_with("postgresql://") || conninfo.starts_with("postgres://");
  if (is_uri) {
    check_user_part(conninfo);
  } else if (resembles_uri(conninfo)) {
    refuse("a URI must start with postgresql:// or postgres://");
  } else if (conninfo.find('=') == npos) {
    return;  // A database's name.
  }

  char* fault = nullptr;
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> parsed{
      PQconninfoParse(conninfo.c_str(), &fault), &PQconninfoFree};
  const std::unique_ptr<char, void (*)(void*)> message{fault, &PQfreemem};
  if (parsed != nullptr) return check_separators(parsed.get());
  if (message == nullptr) throw std::bad_alloc{};
  // A misspelt keyword is worth naming, unless it may be the tail of an unquoted password.
  const bool may_quote_password = is_uri || conninfo.find("pass") != npos;
  const std::string_view text{message.get()};
  refuse(may_quote_password ? without_quoted_input(text)
                            : std::string{text.substr(0, text.find('\n'))});
}

}  // namespace pgflume::io
