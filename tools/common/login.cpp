#include "common/login.hpp"

#include <cstdlib>
#include <future>
#include <stdexcept>
#include <thread>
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

connection log_in(const std::string& database, const connection_options& options) {
  connection db{database, options};
  db.on_notice(print_notice);
  return db;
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
  return ready ? std::move(*ready) : connect_until_stopped();
}

void connection_source::give_back(connection db) {
  const std::lock_guard lock{mutex_};
  first_ = std::move(db);
}

connection connection_source::connect_briefly() const {
  connection_options options = options_;
  options.default_keywords["connect_timeout"] = std::to_string(2);
  options.cancel_timeout = std::chrono::milliseconds{500};
  return connection{database_, options};
}

connection connection_source::connect() const { return log_in(database_, options_); }

// Nothing interrupts libpq's login, and a job that waited for it would be killed before its
// cleanup.
connection connection_source::connect_until_stopped() const {
  std::packaged_task<connection()> logging_in{
      [database = database_, options = options_] { return log_in(database, options); }};
  std::future<connection> made = logging_in.get_future();
  std::thread helper{std::move(logging_in)};
  while (made.wait_for(std::chrono::milliseconds{50}) != std::future_status::ready) {
    if (stop_watcher::reason() == 0) continue;
    helper.detach();
    throw std::runtime_error{"stopped while logging in"};
  }
  helper.join();
  return made.get();
}

connection connection_source::connect_with_prompt(password_prompt prompt) {
  if (prompt == password_prompt::always) {
    const std::optional<std::string> typed = ask_terminal_for_password();
    options_.default_keywords["password"] = typed ? *typed : read_password_from_input();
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
