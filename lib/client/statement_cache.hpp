#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <pgflume/detail/query_state.hpp>

#include "session/request.hpp"
#include "session/settings.hpp"

namespace pgflume::detail {

/// Which statements the server keeps under which names. It does no I/O.
class statement_cache {
 public:
  static constexpr std::string_view name_prefix = "pgflume_cached_";

  struct entry {
    std::string key;
    /// Empty for a statement that must be parsed at each run.
    std::string name;
    /// As of its last run.
    std::shared_ptr<const column_list> columns{};
  };

  explicit statement_cache(std::size_t capacity) noexcept : capacity_(capacity) {}

  bool takes(const query_state& statement) const noexcept;
  /// Null if it is not there. Entries are valid until they are removed, or the next `add()`.
  entry* find(const query_state& statement, const session::settings& reported);
  /// For the statement that `find()` has just missed. It may drop the least recently used.
  entry& add(std::string_view sql);
  /// When the server has parsed it, and has chosen these types.
  void confirm(entry& parsed, std::span<const oid> given, std::span<const oid> chosen);
  /// Empties it, and says so, if the request may change what a name means or who may use it.
  bool forget_if_outdated_by(const session::request& wanted, bool in_transaction);
  /// Empties it again at the end of a transaction that made such a change, which may end with it.
  void note_transactions(std::uint64_t ended) {
    if (std::exchange(transactions_ended_, ended) != ended && is_provisional_) remove_all();
  }
  /// Empties it without closing anything, for a session that has been reset.
  void forget_all() noexcept;
  void remove(entry& stale);

  /// Statements that the server has yet to be told to close.
  std::vector<std::string> dropped;

 private:
  void drop_name(entry& owner);
  void remove_all();
  bool is_key_of(std::string_view key, std::string_view sql, std::string_view types) const noexcept;

  std::size_t capacity_;
  std::list<entry> by_last_use_;
  std::unordered_map<std::string_view, std::list<entry>::iterator> by_key_;
  /// The most recently used, if it was found under the present settings.
  entry* last_found_ = nullptr;
  std::string key_;
  std::string settings_key_;
  std::size_t settings_changes_ = SIZE_MAX;
  std::string own_prefix_;
  std::uint64_t names_made_ = 0;
  std::uint64_t transactions_ended_ = 0;
  bool is_provisional_ = false;
};

}  // namespace pgflume::detail
