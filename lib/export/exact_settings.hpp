#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <pgflume/connection.hpp>

namespace pgflume::transfer {

/// What an export sets for its transaction, where a default of the server, the database or the role
/// would make the text lossy, ambiguous, or other than UTF-8. What the user gave the client stays.
class exact_settings {
 public:
  exact_settings() = default;
  explicit exact_settings(connection& db);

  bool empty() const noexcept { return changes_.empty(); }
  bool changes_encoding() const noexcept;

  /// Statements that each end in a semicolon. They take no snapshot.
  std::string sql_to_apply() const;
  /// For a transaction that goes on. The settings then count as defaults again.
  std::string sql_to_undo() const;

 private:
  struct change {
    std::string_view name;
    std::string_view value;
  };
  std::vector<change> changes_;
};

}  // namespace pgflume::transfer
