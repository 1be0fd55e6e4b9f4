#include <pgflume/query.hpp>

#include <charconv>

#include "session/sql_shape.hpp"

namespace pgflume {
namespace {

// Throws unless the placeholder has one of `count` values.
std::size_t bound_number(std::string_view digits, std::size_t count) {
  std::size_t number = 0;
  std::from_chars(digits.begin(), digits.end(), number);
  if (number != 0 && number <= count) return number;
  throw usage_error{"append() found $" + std::string{digits} + " in SQL that has " +
                    std::to_string(count) + " values: give each clause its own, numbered from $1"};
}

}  // namespace

query& query::append(const query& clause) {
  if (&clause == this) return append(query{clause});
  const detail::query_state& added = clause.state_;
  if (state_.prepared || added.prepared)
    throw usage_error{"a prepared statement cannot be changed"};
  const std::size_t earlier = state_.parameters.types.size();
  const std::string_view unchecked = std::string_view{state_.sql}.substr(state_.bound_sql_size);
  for (const auto digits : session::placeholders_in(unchecked)) bound_number(digits, earlier);

  // A line break ends a comment.
  std::string renumbered = state_.sql.empty()                       ? ""
                           : unchecked.find("--") != unchecked.npos ? "\n"
                                                                    : " ";
  const char* copied = added.sql.data();
  for (const std::string_view digits : session::placeholders_in(added.sql)) {
    renumbered.append(copied, digits.data());
    renumbered += std::to_string(earlier + bound_number(digits, added.parameters.types.size()));
    copied = digits.data() + digits.size();
  }
  renumbered.append(copied, added.sql.data() + added.sql.size());

  detail::parameter_draft draft{state_.parameters};
  state_.parameters.add_all(added.parameters);
  state_.sql += renumbered;
  draft.keep();
  // The last clause is looked at again, for a comment.
  state_.bound_sql_size = state_.sql.size() - renumbered.size();
  return *this;
}

}  // namespace pgflume
