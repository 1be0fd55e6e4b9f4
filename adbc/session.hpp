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

#include <pgflume/export.hpp>
#include <pgflume/transaction_options.hpp>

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

/// What has a connection to itself until it ends or is stopped.
class connection_user {
 public:
  /// Called with the session's lock. `why` is what its reader is told.
  virtual void stop(const char* why) noexcept = 0;

 protected:
  ~connection_user() = default;
};

/// An `AdbcConnection`. Its statements and streams share it, so that they can be released in any
/// order, and on any thread.
class session {
 public:
  using lock_type = std::unique_lock<std::recursive_mutex>;

  /// While it lives, `cancel()` has something to stop. It may name a job, which it keeps alive.
  class operation {
   public:
    explicit operation(session& owner, std::shared_ptr<job_monitor> job = {});
    operation(const operation&) = delete;
    operation& operator=(const operation&) = delete;
    ~operation();
    /// Throws after a cancel, which may have come between two queries.
    void check() const;

   private:
    friend session;
    session& owner_;
    std::shared_ptr<job_monitor> job_;
    std::atomic<bool> is_cancelled_ = false;
  };

  /// All calls but `cancel()` need it.
  lock_type lock() { return lock_type{mutex_}; }

  void init(const database& server);
  /// An open transaction is rolled back.
  void close() noexcept;
  void set_option(std::string_view key, const char* value);
  std::optional<std::string> option(std::string_view key);

  /// Throws unless it is open, and free of an unfinished result.
  connection& db();
  /// The same, in a transaction unless it commits by itself.
  connection& db_for_statement();
  /// For more connections like it.
  const connector& connect() const;
  void commit();
  void rollback();

  /// Null frees the connection again.
  void lend_to(connection_user* user) noexcept { user_ = user; }
  /// For a write that failed when nobody was reading it any more.
  void report_later(std::exception_ptr cause) noexcept { exchange_unreported(std::move(cause)); }
  /// Throws that failure, once, as the next use of the connection would. Safe on any thread.
  void report();
  /// Safe on any thread. Throws if nothing runs.
  void cancel();

 private:
  void check_is_open() const;
  std::exception_ptr exchange_unreported(std::exception_ptr next) noexcept;
  void stop_user(const char* why, bool is_rolled_back) noexcept;
  void end_transaction(const char* sql);
  std::string transaction_modes() const;

  std::recursive_mutex mutex_;
  connector connect_;
  std::optional<connection> db_;
  bool is_released_ = false;
  connection_user* user_ = nullptr;
  bool commits_by_itself_ = true;
  std::string isolation_;
  bool is_read_only_ = false;
  /// Those that the session has, for the statements that commit by themselves.
  std::string session_modes_;
  std::optional<std::string> schema_to_set_;

  std::mutex cancel_mutex_;
  std::vector<operation*> operations_;

  std::mutex report_mutex_;
  std::exception_ptr unreported_;
};

/// "true" or "false".
bool parse_flag(std::string_view key, const char* value);
[[noreturn]] void refuse_option(std::string_view key);

}  // namespace pgflume::adbc
