#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "session/request.hpp"
#include "session/verdict.hpp"

namespace pgflume::detail {

/// The statements of a pool's hook that took effect.
class hook_record {
 public:
  void start(const session::request& wanted);
  void add_execution(const parameter_list& parameters);
  void end(const session::verdict& outcome);

  /// Those that may shape the session, and those that name one of its temporary objects. Nothing if
  /// the hook did to one of these what cannot be done again, such as a COPY.
  std::optional<std::vector<query_state>> to_repeat(std::span<const std::string> temporary) const;
  /// These may be of the application's own settings, which the server does not list.
  std::vector<std::string> dotted_names() const;

 private:
  void add_pending(std::string_view sql, const parameter_list& parameters);
  void take(query_state statement, bool was_rolled_back);

  std::string sql_of_sets_;
  std::vector<query_state> pending_;
  std::vector<query_state> taken_;
  /// How many had been taken at the BEGIN, and at each savepoint.
  std::vector<std::size_t> marks_;
};

}  // namespace pgflume::detail
