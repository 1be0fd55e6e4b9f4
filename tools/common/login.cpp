#include "common/login.hpp"

#include <cstdlib>
#include <iostream>
#include <utility>

#include <pgflume/error.hpp>

#include "common/console.hpp"
#include "common/password.hpp"
#include "common/stop_watcher.hpp"

namespace pgflume::tools {
namespace {

void print_notice(const diagnostic& notice) {
  std::string text = notice.localized_severity + ":  " + notice.message + '\n';
  if (!notice.detail.empty()) text += "DETAIL:  " + notice.detail + '\n';
  if (!notice.hint.empty()) text += "HINT:  " + notice.hint + '\n';
  print_lines(text);
}

bool should_switch_to_utf8(connection& db) {
  const std::optional<std::string> encoding = db.reported_setting("client_encoding");
  if (encoding == "UTF8" || encoding == "SQL_ASCII") return false;
  // The server knows of every way to choose one, but behind a pooler it sees only the pooler's.
  return std::getenv("PGCLIENTENCODING") == nullptr &&
         db.fetch(
               "select from pg_catalog.pg_settings "
               "where name = 'client_encoding' and source = 'client'")
                 .size() == 0;
}

}  // namespace

connection_source::connection_source(const login& given, const std::string& program_name,
                                     preferred_encoding encoding)
    : database_(given.database),
      options_{.default_keywords = given.keywords, .cancel_timeout = stop_watcher::cancel_timeout} {
  options_.default_keywords["fallback_application_name"] = program_name;
  first_ = connect_with_prompt(given.prompt);
  if (encoding == preferred_encoding::utf8 && should_switch_to_utf8(*first_)) {
    // A SET would stay behind in a pooler's session.
    options_.default_keywords["client_encoding"] = "UTF8";
    first_.reset();
    first_ = connect();
  }
}

connection connection_source::take() {
  std::unique_lock lock{mutex_};
  std::optional<connection> ready = std::exchange(first_, std::nullopt);
  lock.unlock();
  return ready ? std::move(*ready) : connect();
}

connection connection_source::connect() const {
  connection db{database_, options_};
  db.on_notice(print_notice);
  return db;
}

connection connection_source::connect_with_prompt(password_prompt prompt) {
  if (prompt == password_prompt::always) {
    std::optional<std::string> password = ask_terminal_for_password();
    if (!password) std::getline(std::cin, password.emplace());
    options_.default_keywords["password"] = *password;
    return connect();
  }
  try {
    return connect();
  } catch (const password_required_error& cause) {
    const std::optional<std::string> password =
        prompt == password_prompt::never ? std::nullopt : ask_terminal_for_password();
    if (!password) {
      std::string message = cause.what();
      if (!message.ends_with('\n')) message += '\n';
      throw connect_error{message + "HINT: Put the password in ~/.pgpass or in PGPASSWORD."};
    }
    options_.default_keywords["password"] = *password;
    return connect();
  }
}

}  // namespace pgflume::tools
