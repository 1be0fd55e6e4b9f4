#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <pgflume/query_event.hpp>

#include "session/request.hpp"
#include "session/verdict.hpp"

namespace pgflume::detail {

/// Remembers a request's statements, to name one in an error and to report each as it ends.
class statement_trace {
 public:
  explicit statement_trace(bool shows_parameters) noexcept : shows_parameters_(shows_parameters) {}

  /// Null for none. A request keeps the one that it started with.
  std::shared_ptr<const query_handler> handler;
  /// For a request that runs where the user's code must not.
  bool is_muted = false;

  void start(const session::request& wanted);
  /// A preceding or following statement has completed.
  void end_aside(const session::verdict& so_far) noexcept;
  /// Gives the error the statement that was running.
  void attach(server_error& failure, bool in_aside) const noexcept;
  void end(const session::verdict& outcome, const std::exception* failure, bool in_aside) noexcept;

 private:
  void add(std::string_view sql, const parameter_list& parameters);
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
  /// Of a script's statements that have ended.
  std::uint64_t script_rows_ = 0;
  std::uint64_t script_bytes_ = 0;
  bool has_own_statement_ = false;
  /// The handler as of the start, if this request is reported.
  std::shared_ptr<const query_handler> reporting_;
  std::chrono::steady_clock::time_point started_;
};

}  // namespace pgflume::detail
