#include <pgflume/detail/transaction_scope.hpp>

#include <algorithm>
#include <bit>
#include <vector>

#include <pgflume/error.hpp>
#include <pgflume/identifier.hpp>

#include "client/engine.hpp"

namespace pgflume::detail {
namespace {

std::string begin_sql(const transaction_options& options) {
  std::string sql = "begin";
  if (options.isolation == isolation_level::read_committed)
    sql += " isolation level read committed";
  const bool imports = !options.snapshot.empty();
  if (options.isolation == isolation_level::repeatable_read ||
      (imports && options.isolation == isolation_level::session_default))
    sql += " isolation level repeatable read";
  if (options.isolation == isolation_level::serializable) sql += " isolation level serializable";
  if (options.access == access_mode::read_write) sql += " read write";
  if (options.access == access_mode::read_only) sql += " read only";
  // SET takes no parameters.
  if (imports) sql += "; set transaction snapshot " + quote_literal(options.snapshot);
  return sql;
}

}  // namespace

struct transaction_scope::shared {
  // Once the server has opened a level, noting it must not fail, or no guard would end it.
  void make_room() { open_levels.reserve(std::bit_ceil(open_levels.size() + 1)); }

  std::shared_ptr<engine> driven;
  // Tells this transaction from a later one, should SQL of the user's end it.
  std::uint64_t number = 0;
  std::uint64_t last_level = 0;
  std::vector<std::uint64_t> open_levels;
};

transaction_scope::transaction_scope(std::shared_ptr<engine> driven,
                                     const transaction_options& options)
    : transaction_(std::make_shared<shared>()),
      opening_sql_(begin_sql(options)),
      opens_by_script_(!options.snapshot.empty()) {
  const connection_state state = driven->state();
  if (state == connection_state::in_transaction || state == connection_state::failed_transaction) {
    throw usage_error{"the connection is in a transaction already: nest with a savepoint"};
  }
  transaction_->driven = std::move(driven);
  transaction_->make_room();
}

transaction_scope transaction_scope::nested() const {
  keeping_sql();  // For its checks.
  transaction_->make_room();
  transaction_scope savepoint;
  savepoint.transaction_ = transaction_;
  savepoint.level_ = ++transaction_->last_level;
  savepoint.opening_sql_ = "savepoint " + savepoint.savepoint_name();
  return savepoint;
}

void transaction_scope::opened() {
  transaction_->number = driven()->protocol().transactions_ended();
  transaction_->open_levels.push_back(level_);
  driven()->guard_transaction();
}

const std::shared_ptr<engine>& transaction_scope::driven() const {
  if (!transaction_) throw usage_error{"the transaction or savepoint has been moved from"};
  return transaction_->driven;
}

bool transaction_scope::is_open() const noexcept {
  if (!transaction_) return false;
  const std::vector<std::uint64_t>& levels = transaction_->open_levels;
  return transaction_->number == transaction_->driven->protocol().transactions_ended() &&
         std::binary_search(levels.begin(), levels.end(), level_);
}

std::string transaction_scope::savepoint_name() const {
  return "pgflume_" + std::to_string(level_);
}

std::string transaction_scope::keeping_sql() const {
  const connection_state state = driven()->state();
  if (!is_open()) {
    throw usage_error{is_savepoint() ? "the savepoint has ended already"
                                     : "the transaction has ended already"};
  }
  if (state == connection_state::closed) {
    // The scope is open, so a commit that was the last exchange is its own, and had no answer.
    if (driven()->protocol().goal() == purpose::commit) {
      throw commit_unknown_error{
          "the transaction may or may not have committed: the connection was lost during its "
          "commit"};
    }
    throw connection_error{"the connection is closed, so its transaction was rolled back"};
  }
  return is_savepoint() ? "release " + savepoint_name() : "commit";
}

std::optional<std::string> transaction_scope::undoing_sql() const {
  if (!is_open() || driven()->state() == connection_state::closed) return std::nullopt;
  if (!is_savepoint()) return "rollback";
  return "rollback to " + savepoint_name() + "; release " + savepoint_name();
}

void transaction_scope::ended(ending how) noexcept {
  if (ending_ == ending::none) ending_ = how;
  if (is_open())
    std::erase_if(transaction_->open_levels, [&](auto level) { return level >= level_; });
}

}  // namespace pgflume::detail
