#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include <pgflume/detail/api.hpp>
#include <pgflume/detail/layout.hpp>
#include <pgflume/diagnostic.hpp>
#include <pgflume/remedy.hpp>

namespace pgflume {

/// The base of all that pgflume throws, `std::bad_alloc` aside. The connection is ready for the
/// next query after every error but a `connection_error`.
class PGFLUME_API error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  explicit error(const message_text& message);

  /// The options that the message advises, in its order. Two values of one are alternatives.
  std::vector<remedy> remedies() const;

 private:
  std::shared_ptr<const std::vector<remedy>> remedies_;
};

/// The text of `what()`, with the remedies of an `error`. An error that is made from it keeps them.
PGFLUME_API message_text message_of(const std::exception& cause);

/// The program asked for something that cannot be done, such as a query on a busy connection.
class PGFLUME_API usage_error : public error {
 public:
  using error::error;
};

/// A result's columns do not suit the C++ types, in number or in type. Thrown before the first row.
/// Also for a parameter that does not suit its prepared statement.
class PGFLUME_API type_error : public error {
 public:
  using error::error;
};

/// A value does not fit its C++ type, or a parameter has no SQL value. The message says where.
class PGFLUME_API value_error : public error {
 public:
  using error::error;
};

/// A query for exactly one row returned none, or several.
class PGFLUME_API row_count_error : public error {
 public:
  using error::error;
};

/// Whether a statement had its effect.
enum class statement_outcome { aborted, completed };

namespace detail {
struct failed_statement {
  std::string sql;
  std::vector<std::optional<std::string>> parameters;
};
}  // namespace detail

/// What `server_error` and `timeout_error` both tell. Catch one of those.
class PGFLUME_API statement_error : public error {
 public:
  /// The five-character code, such as "22012". Valid as long as this error.
  std::string_view sqlstate() const noexcept { return fields_->sqlstate; }
  const diagnostic& fields() const noexcept { return *fields_; }

  /// The SQL that failed, or nothing if none was sent. It is not in `what()`, since SQL may hold a
  /// secret. Valid as long as this error.
  std::string_view statement() const noexcept { return state_ ? state_->sql : std::string_view{}; }
  /// Its parameters as text, with nothing for NULL. Empty without the option `shows_parameters`.
  std::span<const std::optional<std::string>> parameters() const noexcept {
    return state_ ? state_->parameters : std::span<const std::optional<std::string>>{};
  }

  /// `completed` if a cancel or a timeout came after the server had finished, outside a
  /// transaction: a write is then committed, though not all of its rows may have been delivered.
  statement_outcome outcome() const noexcept { return outcome_; }

 protected:
  statement_error(const diagnostic& fields, statement_outcome outcome);
  statement_error(diagnostic fields, const message_text& hint);

 private:
  friend detail::access;
  std::shared_ptr<const diagnostic> fields_;
  std::shared_ptr<const detail::failed_statement> state_;
  statement_outcome outcome_;
};

/// The server refused a statement. An open transaction is now failed.
class PGFLUME_API server_error : public virtual statement_error {
 public:
  explicit server_error(const diagnostic& fields)
      : statement_error(fields, statement_outcome::aborted) {}
  /// With a hint of the client's own in place of the server's.
  server_error(const diagnostic& fields, const message_text& hint)
      : statement_error(fields, hint) {}
};

/// `connection::cancel()` stopped the query. The SQLSTATE is 57014.
class PGFLUME_API cancelled_error : public server_error {
 public:
  cancelled_error(const diagnostic& fields, statement_outcome outcome)
      : statement_error(fields, outcome), server_error(fields) {}
};

/// A time limit has passed. That of a query, a load or an export is a `query_timeout_error`. That
/// of a pool is no `server_error`, and has no SQLSTATE.
class PGFLUME_API timeout_error : public virtual statement_error {
 public:
  timeout_error(const diagnostic& fields, statement_outcome outcome)
      : statement_error(fields, outcome) {}
};

/// A statement was cancelled at its time limit.
class PGFLUME_API query_timeout_error : public cancelled_error, public timeout_error {
 public:
  query_timeout_error(const diagnostic& fields, statement_outcome outcome)
      : statement_error(fields, outcome),
        cancelled_error(fields, outcome),
        timeout_error(fields, outcome) {}
};

/// Work was undone that the caller may take for done: a commit found its transaction failed by an
/// earlier error, or a statement that wrote was dropped before its last row.
class PGFLUME_API rolled_back_error : public error {
 public:
  using error::error;
};

/// The connection is closed. Whether a statement in flight had its effect is unknown.
class PGFLUME_API connection_error : public error {
 public:
  using error::error;
  explicit connection_error(diagnostic last_words);

  /// The server's reason for ending the session, or null. Valid as long as this error.
  const diagnostic* fields() const noexcept { return fields_.get(); }

 private:
  std::shared_ptr<const diagnostic> fields_;
};

/// The connection was lost while a commit was on its way. The transaction may have committed.
class PGFLUME_API commit_unknown_error : public connection_error {
 public:
  using connection_error::connection_error;
};

/// No connection could be made. The message never holds a password.
class PGFLUME_API connect_error : public connection_error {
 public:
  using connection_error::connection_error;
};

/// The server asked for a password and there was none: prompt for one and try again.
class PGFLUME_API password_required_error : public connect_error {
 public:
  using connect_error::connect_error;
};

/// The server sent something impossible, or a message over `max_message_size`.
class PGFLUME_API protocol_error : public connection_error {
 public:
  using connection_error::connection_error;
};

/// A file could not be opened, read, written or put in place. The message names it.
class PGFLUME_API file_error : public error {
 public:
  file_error(const std::string& failure, std::error_code code)
      : error(failure + ": " + code.message()), code_(code) {}

  /// The system's reason, such as `std::errc::no_space_on_device`.
  std::error_code code() const noexcept { return code_; }

 private:
  std::error_code code_;
};

namespace detail {
/// For a query that should have returned one row and has shown this many so far.
[[noreturn]] PGFLUME_API void throw_row_count(std::size_t rows);
[[noreturn]] PGFLUME_API void throw_busy();
/// For an operation that has sent the server nothing.
[[noreturn]] PGFLUME_API void throw_cancelled(const char* message);
[[noreturn]] PGFLUME_API void throw_timeout(const char* message);
[[noreturn]] PGFLUME_API void throw_pool_timeout();
}  // namespace detail

}  // namespace pgflume
