#include "client/hook_record.hpp"

#include <algorithm>
#include <utility>

#include "base/ascii.hpp"
#include "session/sql_shape.hpp"
#include "types/codec/parameter_text.hpp"

namespace pgflume::detail {
namespace {

using session::starts_with_any;

bool may_shape_session(std::string_view sql) noexcept {
  return starts_with_any(sql, {"set", "reset", "select", "with", "values", "do", "call", "execute",
                               "listen", "unlisten", "declare", "close"}) &&
         session::size_of_writing_with(sql) == 0;
}

// A reset has a transaction of its own, and leaves prepared statements alone.
bool is_never_repeated(std::string_view sql) noexcept {
  return starts_with_any(sql,
                         {"set transaction", "set constraints", "set local", "prepare", "vacuum"});
}

bool is_in_word(char byte) noexcept {
  return ascii::is_letter(byte) || ascii::is_digit(byte) || byte == '_';
}

void add_dotted_names(std::string_view text, std::vector<std::string>& names) {
  const auto is_in_name = [](char byte) { return is_in_word(byte) || byte == '.'; };
  while (!text.empty()) {
    ascii::take_while(text, [&](char byte) { return !is_in_name(byte); });
    const std::string_view name = ascii::take_while(text, is_in_name);
    if (name.find('.') != name.npos && ascii::is_letter(name.front())) names.emplace_back(name);
  }
}

bool mentions(std::string_view sql, std::string_view name) noexcept {
  const auto is_alike = [](char left, char right) {
    return ascii::lower(left) == ascii::lower(right);
  };
  for (std::size_t at = 0; at + name.size() <= sql.size(); ++at) {
    const std::size_t end = at + name.size();
    if (std::ranges::equal(sql.substr(at, name.size()), name, is_alike) &&
        (at == 0 || !is_in_word(sql[at - 1])) && (end == sql.size() || !is_in_word(sql[end]))) {
      return true;
    }
  }
  return false;
}

}  // namespace

void hook_record::add_pending(std::string_view sql, const parameter_list& parameters) {
  query_state& added = pending_.emplace_back();
  added.sql = sql;
  added.parameters = parameters;
  added.parameters.named.clear();  // Their names have been checked.
}

void hook_record::start(const session::request& wanted) {
  const query_state& query = wanted.query;
  pending_.clear();
  for (const query_state& each : query.preceding) add_pending(each.sql, each.parameters);
  switch (wanted.goal) {
    case purpose::script:
      for (const std::string_view each : session::statements_of(query.sql)) add_pending(each, {});
      break;
    case purpose::pipeline:
      sql_of_sets_ = query.sql;
      break;
    case purpose::describe:
    case purpose::prepare:
      break;
    default:
      if (query.cursor.portal.empty()) add_pending(query.sql, query.parameters);
  }
  for (const query_state& each : query.following) add_pending(each.sql, each.parameters);
}

void hook_record::add_execution(const parameter_list& parameters) {
  add_pending(sql_of_sets_, parameters);
}

void hook_record::end(const session::verdict& outcome) {
  const bool has_failed = outcome.server_failure || outcome.aborted_by_client;
  for (query_state& each : std::exchange(pending_, {})) {
    const bool is_commit = starts_with_any(each.sql, {"commit", "end"});
    if (!has_failed || is_commit) {
      take(std::move(each), is_commit && (has_failed || outcome.progress.command == "ROLLBACK"));
    }
  }
}

void hook_record::take(query_state statement, bool was_rolled_back) {
  const std::string_view sql = statement.sql;
  if (starts_with_any(sql, {"begin", "start", "savepoint"})) {
    marks_.push_back(taken_.size());
  } else if (starts_with_any(sql, {"release"})) {
    if (marks_.size() > 1) marks_.pop_back();
  } else if (starts_with_any(sql, {"rollback to"})) {
    if (!marks_.empty()) taken_.resize(marks_.back());
  } else if (starts_with_any(sql, {"rollback", "abort", "commit", "end"})) {
    const bool keeps = starts_with_any(sql, {"commit", "end"}) && !was_rolled_back;
    if (!keeps && !marks_.empty()) taken_.resize(marks_.front());
    marks_.clear();
  } else if (!is_never_repeated(sql)) {
    taken_.push_back(std::move(statement));
  }
}

std::vector<std::string> hook_record::dotted_names() const {
  std::vector<std::string> names;
  for (const query_state& each : taken_) {
    add_dotted_names(each.sql, names);
    for (const std::optional<std::string>& value : codecs::as_text(each.parameters)) {
      if (value) add_dotted_names(*value, names);
    }
  }
  return names;
}

std::optional<std::vector<query_state>> hook_record::to_repeat(
    std::span<const std::string> temporary) const {
  std::vector<query_state> repeated;
  for (const query_state& each : taken_) {
    const std::string_view naming =
        session::is_write(each.sql) ? session::head_of_write(each.sql) : each.sql;
    const auto is_named = [&](const std::string& name) { return mentions(naming, name); };
    if (!may_shape_session(each.sql) && std::ranges::none_of(temporary, is_named)) continue;
    const auto has_source = [](const large_value& value) { return value.source != nullptr; };
    // A WITH may write to a permanent table as well.
    if (session::is_client_copy(each.sql) || session::size_of_writing_with(each.sql) != 0 ||
        std::ranges::any_of(each.parameters.large, has_source)) {
      return std::nullopt;
    }
    repeated.push_back(each);
  }
  return repeated;
}

}  // namespace pgflume::detail
