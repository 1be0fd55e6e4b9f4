#pragma once

#include <any>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <pgflume/query_event.hpp>

#include "client/handlers.hpp"
#include "session/request.hpp"
#include "session/verdict.hpp"

namespace pgflume::detail {

/// Remembers a request's statements, to name one in an error and to report each as it ends.
class statement_trace {
 public:
  explicit statement_trace(bool shows_parameters) noexcept : shows_parameters_(shows_parameters) {}

  /// For a request that runs where the user's code must not.
  bool is_muted = false;

  /// A request keeps the handlers that it started with.
  void start(const session::request& wanted, const handlers& listening);
  /// The request has been accepted, so its first statement starts.
  void announce() noexcept {
    if (is_reporting_) announce(0);
  }
  /// A preceding or following statement has completed.
  void end_aside(const session::verdict& so_far) noexcept;
  /// The statement that is running, for an error, or null for lack of memory.
  std::shared_ptr<const failed_statement> running_statement(bool in_aside) const noexcept;
  void end(const session::verdict& outcome, const std::exception* failure, bool in_aside) noexcept;

 private:
  void add(std::string_view sql, const query_state& statement);
  void announce(std::size_t statement) noexcept;
  void tell_start(std::size_t statement) noexcept;
  std::size_t running(bool in_aside) const noexcept;
  std::string_view sql_of(std::size_t statement) const noexcept;
  void report(std::size_t statement, const session::verdict& outcome,
              const std::exception* failure) noexcept;

  bool shows_parameters_;
  /// The preceding statements, the following ones, and last the request's own.
  std::string sql_;
  std::vector<std::size_t> sql_ends_;
  std::vector<std::vector<std::optional<std::string>>> parameters_;
  std::size_t asides_ended_ = 0;
  std::size_t started_count_ = 0;
  /// Of a script's statements that have ended.
  std::uint64_t script_rows_ = 0;
  std::uint64_t script_bytes_ = 0;
  bool has_own_statement_ = false;
  bool is_reporting_ = false;
  handlers listening_;
  /// One for each statement, if they are reported.
  std::vector<std::any> contexts_;
  std::chrono::steady_clock::time_point started_;
};

}  // namespace pgflume::detail
