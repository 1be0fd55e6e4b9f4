#include "common/login.hpp"

#include <iostream>
#include <optional>

#include <pgflume/error.hpp>

#include "common/password.hpp"
#include "common/stop_watcher.hpp"

namespace pgflume::tools {
namespace {

void print_notice(const diagnostic& notice) {
  std::string text = notice.localized_severity + ":  " + notice.message + '\n';
  if (!notice.detail.empty()) text += "DETAIL:  " + notice.detail + '\n';
  if (!notice.hint.empty()) text += "HINT:  " + notice.hint + '\n';
  std::cerr << text;
}

connection connect_with_prompt(const login& given, connection_options options) {
  if (given.prompt == password_prompt::always) {
    std::optional<std::string> password = ask_terminal_for_password();
    if (!password) std::getline(std::cin, password.emplace());
    options.default_keywords["password"] = *password;
    return connection{given.database, options};
  }
  try {
    return connection{given.database, options};
  } catch (const password_required_error& cause) {
    const std::optional<std::string> password =
        given.prompt == password_prompt::never ? std::nullopt : ask_terminal_for_password();
    if (!password) {
      std::string message = cause.what();
      if (!message.ends_with('\n')) message += '\n';
      throw connect_error{message + "HINT: Put the password in ~/.pgpass or in PGPASSWORD."};
    }
    options.default_keywords["password"] = *password;
    return connection{given.database, options};
  }
}

}  // namespace

connection connect(const login& given, const std::string& program_name) {
  connection_options options{.default_keywords = given.keywords,
                             .cancel_timeout = stop_watcher::cancel_timeout};
  options.default_keywords["fallback_application_name"] = program_name;
  connection db = connect_with_prompt(given, std::move(options));
  db.on_notice(print_notice);
  return db;
}

}  // namespace pgflume::tools
