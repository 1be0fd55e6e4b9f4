// ADBC's database and connection: the login, transactions, options and cancelling.
#include "session.hpp"

#include <algorithm>

#include <pgflume/identifier.hpp>
#include <pgflume/pooler.hpp>
#include <pgflume/sql_tokens.hpp>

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
  if (given == ADBC_OPTION_VALUE_ENABLED || given == "1") return true;
  if (given == ADBC_OPTION_VALUE_DISABLED || given == "0") return false;
  throw failure{ADBC_STATUS_INVALID_ARGUMENT, std::string{key} + " is true or false"};
}

void refuse_option(std::string_view key) {
  throw failure{ADBC_STATUS_NOT_IMPLEMENTED, "unknown option " + std::string{key}};
}

void database::set_option(std::string_view key, const char* value) {
  // Apache's driver reads all types when it connects, unless this tells it not to. Ours never does.
  if (key == "adbc.postgresql.type_resolver_mode") return;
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
    : owner_(owner), statement_(owner.caller_), job_(std::move(job)) {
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

void session::cancel(std::optional<statement_id> only) {
  const std::lock_guard lock{cancel_mutex_};
  for (operation* each : operations_) {
    if (only && each->statement_ != *only) continue;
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
  made.on_notice([this](const diagnostic& said) { has_nested_begin_ |= said.sqlstate == "25001"; });
  const std::lock_guard lock{cancel_mutex_};
  db_ = std::move(made);
}

std::exception_ptr session::exchange_unreported(std::exception_ptr next) noexcept {
  const std::lock_guard lock{report_mutex_};
  return std::exchange(unreported_, std::move(next));
}

void session::report() {
  if (const std::exception_ptr cause = exchange_unreported(nullptr)) std::rethrow_exception(cause);
}

void session::close() noexcept {
  try {
    if (user_ != nullptr) user_->finish();
  } catch (...) {  // The result's reader gets the error, and the transaction is rolled back anyway.
  }
  exchange_unreported(nullptr);
  is_released_ = true;
  const std::lock_guard lock{cancel_mutex_};
  db_.reset();
}

void session::check_is_open() const {
  if (db_) return;
  throw failure{ADBC_STATUS_INVALID_STATE, is_released_ ? "the connection has been released"
                                                        : "the connection is not initialized"};
}

connection& session::free_db() {
  check_is_open();
  report();
  if (user_ != nullptr) {
    const operation waiting{*this};
    user_->finish();
    waiting.check();
  }
  return *db_;
}

const connector& session::connect() const {
  check_is_open();
  return connect_;
}

std::string session::transaction_modes() const {
  return std::string{isolation_sql(isolation_)} + (is_read_only_ ? " read only" : "");
}

std::string session::search_path_sql(const char* scope) const {
  if (!schema_) return {};
  return std::string{"set "} + scope + " search_path = " + quote_identifier(*schema_) + ';';
}

// Statements such as VACUUM run in no transaction, so only the session can hold their options.
void session::keep_options_in_session() {
  if (const std::string wanted = commits_by_itself_ ? transaction_modes() : "";
      wanted != session_modes_) {
    db_->execute_script(
        "reset default_transaction_isolation; reset default_transaction_read_only;" +
        (wanted.empty() ? "" : "set session characteristics as transaction " + wanted));
    session_modes_ = wanted;
  }
  if (schema_ && !is_schema_in_session_) db_->execute(search_path_sql("session"));
  is_schema_in_session_ = true;
}

connection& session::ready_db(bool begins) {
  connection& free = free_db();
  if (free.state() != connection_state::idle) return free;
  const std::string modes = transaction_modes();
  const bool needs_settings = schema_ || (commits_by_itself_ && !modes.empty());
  if (needs_settings && !is_behind_pooler_) is_behind_pooler_ = is_behind_pooler(free);
  // A pooler would hand the session's state to its other clients.
  const bool sets_locally = needs_settings && is_behind_pooler_ == true;
  if (!sets_locally) keep_options_in_session();
  const std::string local_sql = sets_locally ? search_path_sql("local") : "";
  if (begins) {
    free.execute_script("begin " + modes + ';' + local_sql);
  } else if (sets_locally) {
    has_nested_begin_ = false;
    call_transaction_.emplace(free);
    free.execute_script(modes.empty() ? local_sql : "set transaction " + modes + ';' + local_sql);
  }
  return free;
}

void session::check_keeps_options(std::string_view script) const {
  if (is_behind_pooler_ != true || (!schema_ && transaction_modes().empty())) return;
  bool starts_statement = true;
  bool has_ended = false;
  for (const sql_token& each : sql_tokens(script)) {
    if (has_ended && starts_statement && each.text != ";") {
      throw failure{ADBC_STATUS_INVALID_STATE,
                    "behind a pooler, the connection's options end with the transaction: run what "
                    "follows a COMMIT or a ROLLBACK as a script of its own"};
    }
    has_ended |= starts_statement && (each.name == "commit" || each.name == "end" ||
                                      each.name == "rollback" || each.name == "abort");
    starts_statement = each.text == ";";
  }
}

void session::commit_call() {
  if (!call_transaction_) return;
  if (has_nested_begin_) {
    throw failure{ADBC_STATUS_INVALID_STATE,
                  "behind a pooler, a connection with options cannot run BEGIN: turn autocommit "
                  "off instead"};
  }
  call_transaction_->commit();
  call_transaction_.reset();
}

void session::end_transaction(const char* sql) {
  check_is_open();
  if (commits_by_itself_) {
    throw failure{ADBC_STATUS_INVALID_STATE,
                  "the connection commits each statement by itself, so it has no transaction"};
  }
  const bool commits = sql == std::string_view{"commit"};
  std::exception_ptr unreported = exchange_unreported(nullptr);
  try {
    free_db();
  } catch (const error&) {
    // A cancel may have come too late to fail the transaction, which must then not commit.
    if (commits && db_->state() == connection_state::in_transaction) throw;
    unreported = std::current_exception();
  }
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
    schema_ = required(value, "the value");
    is_schema_in_session_ = false;
    // The session gets it after this transaction, so that no rollback undoes it.
    if (db_ && free_db().state() != connection_state::idle) db_->execute(search_path_sql("local"));
  } else if (key == round_option) {
    rounds_ = parse_flag(key, value);
  } else if (key == "adbc.postgresql.use_copy") {
    parse_flag(key, value);
  } else if (key != ADBC_CONNECTION_OPTION_ISOLATION_LEVEL &&
             key != ADBC_CONNECTION_OPTION_READ_ONLY) {
    refuse_option(key);
  } else if (db_ && free_db().state() != connection_state::idle) {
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

// The words are those of Apache's driver.
std::string session::transaction_status() {
  switch (free_db().state()) {
    case connection_state::idle:
      return "idle";
    case connection_state::in_transaction:
      return "intrans";
    case connection_state::failed_transaction:
      return "inerror";
    default:
      return "unknown";
  }
}

std::optional<std::string> session::option(std::string_view key) {
  if (key == "adbc.postgresql.transaction_status") return transaction_status();
  if (key == round_option) return flag_text(rounds_);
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
