// ADBC's database and connection: the login, transactions, options and cancelling.
#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <pgflume/export.hpp>
#include <pgflume/transaction.hpp>

namespace pgflume::adbc {

/// An `AdbcDatabase`: how to log in.
class database {
 public:
  void set_option(std::string_view key, const char* value);
  /// Never the password.
  std::optional<std::string> option(std::string_view key) const;
  void init();
  /// It may outlive this.
  connector make_connector() const;

 private:
  std::map<std::string, std::string, std::less<>> options_;
  bool is_initialized_ = false;
};

/// A result whose rows are still coming over the connection.
class connection_user {
 public:
  /// Frees the connection, and keeps the unread rows. Throws the statement's error.
  virtual void finish() = 0;

 protected:
  ~connection_user() = default;
};

/// An `AdbcConnection`. Its statements and streams share it, so that they can be released in any
/// order, and on any thread.
class session {
 public:
  using lock_type = std::unique_lock<std::recursive_mutex>;

  /// Numbers a session's statements from 1.
  using statement_id = std::uint64_t;
  static constexpr statement_id no_statement = 0;

  /// While it lives, `cancel()` has something to stop. It may name a job, which it keeps alive.
  class operation {
   public:
    explicit operation(session& owner, std::shared_ptr<job_monitor> job = {});
    operation(const operation&) = delete;
    operation& operator=(const operation&) = delete;
    ~operation();
    /// Throws after a cancel, which may have come between two queries.
    void check() const;
    bool is_cancelled() const noexcept { return is_cancelled_; }

   private:
    friend session;
    session& owner_;
    statement_id statement_;
    std::shared_ptr<job_monitor> job_;
    std::atomic<bool> is_cancelled_ = false;
  };

  /// All calls but `cancel()` need it.
  lock_type lock() { return lock_type{mutex_}; }

  /// Runs one of ADBC's calls under the lock. Its operations belong to `caller`.
  template <class Work>
  void call(statement_id caller, Work work) {
    const lock_type locked = lock();
    const statement_id outer = std::exchange(caller_, caller);
    const bool is_nested = has_call_transaction();
    try {
      work();
      if (!is_nested) commit_call();
    } catch (...) {
      caller_ = outer;
      if (!is_nested) call_transaction_.reset();
      throw;
    }
    caller_ = outer;
  }
  statement_id number_statement() noexcept { return ++statement_count_; }
  /// ADBC reads a partition through the connection. This says which statement cancels the next.
  void expect_partition_for(statement_id reader) noexcept { partition_reader_ = reader; }
  statement_id take_partition_reader() noexcept {
    return std::exchange(partition_reader_, no_statement);
  }

  void init(const database& server);
  /// An open transaction is rolled back.
  void close() noexcept;
  void set_option(std::string_view key, const char* value);
  std::optional<std::string> option(std::string_view key);
  bool rounds() const noexcept { return rounds_; }

  /// The connection, with its options in force. An earlier statement is first run to its end.
  connection& db() { return ready_db(false); }
  /// The same, in a transaction unless it commits by itself.
  connection& db_for_statement() { return ready_db(!commits_by_itself_); }
  /// Behind a pooler, a call outside a transaction gets one of its own, to hold the options.
  bool has_call_transaction() const noexcept { return call_transaction_.has_value(); }
  void commit_call();
  /// Throws `failure` for a script whose later statements would run without the options.
  void check_keeps_options(std::string_view script) const;
  /// For more connections like it.
  const connector& connect() const;
  void commit();
  void rollback();

  /// Null frees the connection again.
  void lend_to(connection_user* user) noexcept { user_ = user; }
  /// For a statement that failed when nobody was reading it any more.
  void report_later(std::exception_ptr cause) noexcept { exchange_unreported(std::move(cause)); }
  /// Throws that failure, once, as the next use of the connection would. Safe on any thread.
  void report();
  /// Stops what that statement runs, or else all that runs. Safe on any thread.
  void cancel(std::optional<statement_id> only = {});

 private:
  void check_is_open() const;
  std::exception_ptr exchange_unreported(std::exception_ptr next) noexcept;
  connection& free_db();
  connection& ready_db(bool begins);
  void keep_options_in_session();
  void end_transaction(const char* sql);
  std::string transaction_modes() const;
  std::string search_path_sql(const char* scope) const;
  std::string transaction_status();

  std::recursive_mutex mutex_;
  connector connect_;
  std::optional<connection> db_;
  std::optional<transaction> call_transaction_;
  /// Whether the server has said that a BEGIN came inside a transaction.
  bool has_nested_begin_ = false;
  std::optional<bool> is_behind_pooler_;
  bool is_released_ = false;
  connection_user* user_ = nullptr;
  statement_id statement_count_ = 0;
  statement_id caller_ = no_statement;
  statement_id partition_reader_ = no_statement;

  bool commits_by_itself_ = true;
  std::string isolation_;
  bool is_read_only_ = false;
  std::optional<std::string> schema_;
  bool rounds_ = false;
  /// The modes that the session has, for the statements that commit by themselves.
  std::string session_modes_;
  bool is_schema_in_session_ = false;

  std::mutex cancel_mutex_;
  std::vector<operation*> operations_;

  std::mutex report_mutex_;
  std::exception_ptr unreported_;
};

/// The option of a connection or a statement that lets an ingest round.
inline constexpr std::string_view round_option = "pgflume.ingest.round";

/// Reads "true" or "false". Some managers send a boolean as 1 or 0.
bool parse_flag(std::string_view key, const char* value);
[[noreturn]] void refuse_option(std::string_view key);

}  // namespace pgflume::adbc
