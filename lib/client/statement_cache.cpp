#include "client/statement_cache.hpp"

#include <algorithm>

#include <pgflume/detail/oids.hpp>

#include "base/ascii.hpp"
#include "client/prepared_state.hpp"
#include "session/sql_shape.hpp"

namespace pgflume::detail {
namespace {

// The server reads a literal such as 'now' or 'today 10:00' once, when it parses the statement.
bool may_name_the_present(std::string_view sql) noexcept {
  if (sql.find('\'') == sql.npos && sql.find("$$") == sql.npos) return false;
  const auto is_in_word = [](char byte) { return ascii::is_letter(byte) || byte == '_'; };
  while (!sql.empty()) {
    ascii::take_while(sql, [&](char byte) { return !is_in_word(byte); });
    const std::string_view word = ascii::take_while(sql, is_in_word);
    if (ascii::is_among(word, {"now", "today", "tomorrow", "yesterday"}) && !sql.starts_with('(')) {
      return true;
    }
  }
  return false;
}

// An untyped parameter keeps the type that it was first given, even if its column changes. Any
// other would then change the text without an error, as an integer does "007" on its way to a
// string.
bool keeps_text(oid type) noexcept {
  const oid element = oids::element_of(type);
  type = element != 0 ? element : type;
  return type == oids::text || type == oids::varchar;
}

// The server does not parse a statement again when a new object hides the one that it names, or
// when the session takes a role that may not use its schema.
bool may_define_names(std::string_view sql) noexcept {
  return session::starts_with_any(
             sql,
             {"create", "alter", "do", "import", "set role", "set local role", "set session role",
              "set session authorization", "set local session authorization", "reset role",
              "reset session authorization"}) ||
         session::is_select_into(sql);
}

}  // namespace

bool statement_cache::takes(const query_state& statement) const noexcept {
  const auto has_source = [](const large_value& value) { return value.source != nullptr; };
  if (capacity_ == 0 || statement.prepared ||
      std::ranges::any_of(statement.parameters.large, has_source)) {
    return false;
  }
  const session::statement_kind kind = session::kind_of(statement.sql);
  return kind == session::statement_kind::select || kind == session::statement_kind::write ||
         session::is_subquery(statement.sql);
}

bool statement_cache::is_key_of(std::string_view key, std::string_view sql,
                                std::string_view types) const noexcept {
  key.remove_prefix(settings_key_.size());
  return key.size() == sql.size() + 1 + types.size() && key[sql.size()] == '\0' &&
         key.starts_with(sql) && key.ends_with(types);
}

statement_cache::entry* statement_cache::find(const query_state& statement,
                                              const session::settings& reported) {
  // These decide what the statement's literals mean.
  if (settings_changes_ != reported.changes()) {
    settings_key_.clear();
    for (const char* name : {"TimeZone", "DateStyle", "IntervalStyle", "client_encoding",
                             "standard_conforming_strings"}) {
      settings_key_.append(reported.get(name).value_or("")) += '\0';
    }
    settings_changes_ = reported.changes();
    last_found_ = nullptr;
  }
  const std::string_view types{reinterpret_cast<const char*>(statement.parameters.types.data()),
                               statement.parameters.types.size() * sizeof(oid)};
  if (last_found_ != nullptr && is_key_of(last_found_->key, statement.sql, types))
    return last_found_;

  key_.assign(settings_key_).append(statement.sql).append(1, '\0').append(types);
  const auto found = by_key_.find(key_);
  if (found == by_key_.end()) return nullptr;
  by_last_use_.splice(by_last_use_.begin(), by_last_use_, found->second);
  return last_found_ = &*found->second;
}

statement_cache::entry& statement_cache::add(std::string_view sql) {
  last_found_ = nullptr;
  if (by_key_.size() == capacity_) remove(by_last_use_.back());
  if (own_prefix_.empty()) own_prefix_ = std::string{name_prefix} + random_name_part() + '_';
  std::list<entry> added{
      {key_, may_name_the_present(sql) ? "" : own_prefix_ + std::to_string(++names_made_)}};
  by_key_.emplace(added.front().key, added.begin());
  by_last_use_.splice(by_last_use_.begin(), added);
  return by_last_use_.front();
}

void statement_cache::confirm(entry& parsed, std::span<const oid> given,
                              std::span<const oid> chosen) {
  for (std::size_t at = 0; at < std::min(given.size(), chosen.size()); ++at) {
    if (given[at] == 0 && !keeps_text(chosen[at])) return drop_name(parsed);
  }
}

bool statement_cache::forget_if_outdated_by(const session::request& wanted, bool in_transaction) {
  if (capacity_ == 0 || wanted.goal == purpose::reset) return false;
  const query_state& query = wanted.query;
  const auto outdates = [](const query_state& each) { return may_define_names(each.sql); };
  const bool is_outdated =
      wanted.goal == purpose::script
          ? std::ranges::any_of(session::statements_of(query.sql), may_define_names)
          : outdates(query) || std::ranges::any_of(query.preceding, outdates);
  if (!is_outdated) return false;
  remove_all();
  is_provisional_ = in_transaction;
  return true;
}

void statement_cache::remove_all() {
  while (!by_last_use_.empty()) remove(by_last_use_.back());
  is_provisional_ = false;
}

void statement_cache::forget_all() noexcept {
  last_found_ = nullptr;
  by_key_.clear();
  by_last_use_.clear();
  dropped.clear();
}

void statement_cache::remove(entry& stale) {
  drop_name(stale);
  last_found_ = nullptr;
  by_last_use_.erase(by_key_.extract(stale.key).mapped());
}

void statement_cache::drop_name(entry& owner) {
  if (!owner.name.empty()) dropped.push_back(owner.name);
  owner.name.clear();
}

}  // namespace pgflume::detail
