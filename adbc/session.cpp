#include "session.hpp"

#include <algorithm>

#include <pgflume/identifier.hpp>

#include "failure.hpp"

namespace pgflume::adbc {
namespace {

constexpr std::pair<std::string_view, std::string_view> isolation_levels[] = {
    {ADBC_OPTION_ISOLATION_LEVEL_DEFAULT, ""},
    {ADBC_OPTION_ISOLATION_LEVEL_READ_UNCOMMITTED, "isolation level read uncommitted"},
    {ADBC_OPTION_ISOLATION_LEVEL_READ_COMMITTED, "isolation level read committed"},
    {ADBC_OPTION_ISOLATION_LEVEL_REPEATABLE_READ, "isolation level repeatable read"},
    {ADBC_OPTION_ISOLATION_LEVEL_SNAPSHOT, "isolation level repeatable read"},
    {ADBC_OPTION_ISOLATION_LEVEL_SERIALIZABLE, "isolation level serializable"}};

std::string_view isolation_sql(std::string_view level) {
  for (const auto& [name, sql] : isolation_levels) {
    if (name == level || level.empty()) return sql;
  }
  throw failure{ADBC_STATUS_NOT_IMPLEMENTED, "PostgreSQL has no " + std::string{level}};
}

std::string flag_text(bool flag) {
  return flag ? ADBC_OPTION_VALUE_ENABLED : ADBC_OPTION_VALUE_DISABLED;
}

}  // namespace

bool parse_flag(std::string_view key, const char* value) {
  const std::string_view given = required(value, "the value");
  if (given == ADBC_OPTION_VALUE_ENABLED || given == ADBC_OPTION_VALUE_DISABLED)
    return given == ADBC_OPTION_VALUE_ENABLED;
  throw failure{ADBC_STATUS_INVALID_ARGUMENT, std::string{key} + " is true or false"};
}

void refuse_option(std::string_view key) {
  throw failure{ADBC_STATUS_NOT_IMPLEMENTED, "unknown option " + std::string{key}};
}

void database::set_option(std::string_view key, const char* value) {
  if (key != ADBC_OPTION_URI && key != ADBC_OPTION_USERNAME && key != ADBC_OPTION_PASSWORD)
    refuse_option(key);
  options_[std::string{key}] = required(value, "the value");
}

std::optional<std::string> database::option(std::string_view key) const {
  // A URI may hold the password too.
  const auto found = key == ADBC_OPTION_USERNAME ? options_.find(key) : options_.end();
  return found == options_.end() ? std::nullopt : std::optional{found->second};
}

void database::init() {
  if (std::exchange(is_initialized_, true))
    throw failure{ADBC_STATUS_INVALID_STATE, "the database is initialized already"};
}

connector database::make_connector() const {
  if (!is_initialized_) throw failure{ADBC_STATUS_INVALID_STATE, "the database is not initialized"};
  std::string uri;
  connection_options login{
      .default_keywords = {{"client_encoding", "UTF8"}, {"fallback_application_name", "pgflume"}}};
  for (const auto& [key, value] : options_) {
    (key == ADBC_OPTION_URI ? uri
                            : login.default_keywords[key == ADBC_OPTION_USERNAME ? "user" : key]) =
        value;
  }
  return [uri, login] { return connection{uri, login}; };
}

session::operation::operation(session& owner, std::shared_ptr<job_monitor> job)
    : owner_(owner), job_(std::move(job)) {
  const std::lock_guard lock{owner_.cancel_mutex_};
  owner_.operations_.push_back(this);
}

session::operation::~operation() {
  const std::lock_guard lock{owner_.cancel_mutex_};
  std::erase(owner_.operations_, this);
}

void session::operation::check() const {
  if (!is_cancelled_) return;
  diagnostic fields;
  fields.sqlstate = "57014";
  fields.message = "the statement was cancelled";
  throw server_error{fields};
}

void session::cancel() {
  const std::lock_guard lock{cancel_mutex_};
  if (operations_.empty()) throw failure{ADBC_STATUS_INVALID_STATE, "there is nothing to cancel"};
  for (operation* each : operations_) {
    each->is_cancelled_ = true;
    if (each->job_) {
      each->job_->cancel();
    } else if (db_) {
      db_->cancel();
    }
  }
}

void session::init(const database& server) {
  if (db_) throw failure{ADBC_STATUS_INVALID_STATE, "the connection is initialized already"};
  connect_ = server.make_connector();
  connection made = connect_();
  if (schema_to_set_) made.execute("set search_path = " + quote_identifier(*schema_to_set_));
  const std::lock_guard lock{cancel_mutex_};
  db_ = std::move(made);
}

void session::stop_user(const char* why, bool is_rolled_back) noexcept {
  if (user_ != nullptr && is_rolled_back && db_) db_->cancel();
  if (user_ != nullptr) user_->stop(why);
  if (is_rolled_back) exchange_unreported(nullptr);
}

std::exception_ptr session::exchange_unreported(std::exception_ptr next) noexcept {
  const std::lock_guard lock{report_mutex_};
  return std::exchange(unreported_, std::move(next));
}

void session::report() {
  if (const std::exception_ptr cause = exchange_unreported(nullptr)) std::rethrow_exception(cause);
}

void session::close() noexcept {
  stop_user("its connection was released", !commits_by_itself_);
  is_released_ = true;
  const std::lock_guard lock{cancel_mutex_};
  db_.reset();
}

void session::check_is_open() const {
  if (db_) return;
  throw failure{ADBC_STATUS_INVALID_STATE, is_released_ ? "the connection has been released"
                                                        : "the connection is not initialized"};
}

connection& session::db() {
  check_is_open();
  report();
  if (user_ == nullptr) return *db_;
  throw failure{
      ADBC_STATUS_INVALID_STATE,
      "the connection is still sending an earlier result: read that to its end, close it, "
      "or use another connection"};
}

const connector& session::connect() const {
  check_is_open();
  return connect_;
}

std::string session::transaction_modes() const {
  return std::string{isolation_sql(isolation_)} + (is_read_only_ ? " read only" : "");
}

connection& session::db_for_statement() {
  connection& free = db();
  if (free.state() != connection_state::idle) return free;
  const std::string modes = transaction_modes();
  // Only what no BEGIN can carry becomes session state.
  if (const std::string wanted = commits_by_itself_ ? modes : ""; wanted != session_modes_) {
    free.execute_script(
        "reset default_transaction_isolation; reset default_transaction_read_only;" +
        (wanted.empty() ? "" : "set session characteristics as transaction " + wanted));
    session_modes_ = wanted;
  }
  if (!commits_by_itself_) free.execute("begin " + modes);
  return free;
}

void session::end_transaction(const char* sql) {
  check_is_open();
  if (commits_by_itself_) {
    throw failure{ADBC_STATUS_INVALID_STATE,
                  "the connection commits each statement by itself, so it has no transaction"};
  }
  const bool commits = sql == std::string_view{"commit"};
  stop_user("its transaction ended", !commits);
  const std::exception_ptr unreported = exchange_unreported(nullptr);
  if (db_->state() == connection_state::idle) return;
  const bool was_open = db_->is_open();
  try {
    if (db_->execute(sql).command == "ROLLBACK" && commits) {
      if (unreported) std::rethrow_exception(unreported);
      throw failure{ADBC_STATUS_INVALID_STATE,
                    "an earlier error had failed the transaction, so it was rolled back"};
    }
  } catch (const connection_error& cause) {
    if (!commits || !was_open) throw;
    throw commit_unknown_error{std::string{"the transaction may or may not have committed: "} +
                               cause.what()};
  }
}

void session::commit() { end_transaction("commit"); }

void session::rollback() { end_transaction("rollback"); }

void session::set_option(std::string_view key, const char* value) {
  if (key == ADBC_CONNECTION_OPTION_AUTOCOMMIT) {
    const bool by_itself = parse_flag(key, value);
    if (by_itself && !commits_by_itself_ && db_) commit();
    commits_by_itself_ = by_itself;
  } else if (key == ADBC_CONNECTION_OPTION_CURRENT_DB_SCHEMA) {
    schema_to_set_ = required(value, "the value");
    if (db_) db().execute("set search_path = " + quote_identifier(*schema_to_set_));
  } else if (key != ADBC_CONNECTION_OPTION_ISOLATION_LEVEL &&
             key != ADBC_CONNECTION_OPTION_READ_ONLY) {
    refuse_option(key);
  } else if (db_ && db().state() != connection_state::idle) {
    throw failure{
        ADBC_STATUS_INVALID_STATE,
        std::string{key} + " cannot change inside a transaction: commit or roll back first"};
  } else if (key == ADBC_CONNECTION_OPTION_READ_ONLY) {
    is_read_only_ = parse_flag(key, value);
  } else {
    isolation_sql(required(value, "the value"));
    isolation_ = value;
  }
}

std::optional<std::string> session::option(std::string_view key) {
  if (key == ADBC_CONNECTION_OPTION_AUTOCOMMIT) return flag_text(commits_by_itself_);
  if (key == ADBC_CONNECTION_OPTION_READ_ONLY) return flag_text(is_read_only_);
  if (key == ADBC_CONNECTION_OPTION_ISOLATION_LEVEL)
    return isolation_.empty() ? ADBC_OPTION_ISOLATION_LEVEL_DEFAULT : isolation_;
  const char* const sql =
      key == ADBC_CONNECTION_OPTION_CURRENT_CATALOG     ? "select pg_catalog.current_database()"
      : key == ADBC_CONNECTION_OPTION_CURRENT_DB_SCHEMA ? "select pg_catalog.current_schema()"
                                                        : nullptr;
  return sql == nullptr ? std::nullopt : db().fetch_value<std::optional<std::string>>(sql);
}

}  // namespace pgflume::adbc
