#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "client/statement_cache.hpp"
#include "client/type_lookups.hpp"
#include "session/machine.hpp"

namespace pgflume::detail {

/// Starts the caller's statement. It first learns the columns and their types, if a typed call
/// needs them. It goes through the cache, and tries again if what that held was stale.
class statement_runner {
 public:
  explicit statement_runner(std::size_t cache_size) noexcept : cache_(cache_size) {}

  void start(session::machine& protocol, const session::request& wanted);
  /// For a session whose prepared statements are gone.
  void forget_statements() noexcept { cache_.forget_all(); }
  /// Whether the caller is to see nothing yet of what the machine runs.
  bool is_unseen(const session::machine& protocol) const noexcept {
    if (stage_ != stage::running) return stage_ != stage::idle;
    return use_ == session::cache_use::reuses && !protocol.outcome().has_bound;
  }
  void take_rows(batch_view rows);
  /// When a request is done, starts the next. False if there is none, and its outcome stands.
  bool resume(session::machine& protocol);

 private:
  enum class stage { idle, describing, looking_up, running, recovering };
  using closing = std::span<const std::string>;

  void begin(session::machine& protocol, closing names);
  void look_up(session::machine& protocol, const column_list* columns, closing names);
  void run(session::machine& protocol, closing names);
  void continue_after(stage ended, session::machine& protocol);
  bool after_running(session::machine& protocol);
  void launch(session::machine& protocol, session::request&& wanted, stage next);
  std::size_t& plain_slot() noexcept { return plain_sql_[sql_hash_ % plain_sql_.size()]; }

  statement_cache cache_;
  user_type_lookup types_;
  /// Hashes of SQL whose columns were all of built-in types, and need no description first.
  std::array<std::size_t, 256> plain_sql_{};

  stage stage_ = stage::idle;
  purpose goal_ = purpose::execute;
  query_state query_;
  std::size_t sql_hash_ = 0;
  row_formats formats_;
  session::row_use row_use_;
  std::vector<wire_format> formats_by_position_;
  std::vector<oid> parameter_types_;
  bool is_for_cache_ = false;
  statement_cache::entry* entry_ = nullptr;
  session::cache_use use_ = session::cache_use::none;
  bool is_spared_ = false;
};

}  // namespace pgflume::detail
