#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <pgflume/column.hpp>
#include <pgflume/detail/query_state.hpp>

namespace pgflume::detail {

/// Random, so that behind a pooler a name is an error rather than another client's statement.
std::string random_name_part();

/// Collects the prepared statements and cursors of one connection that their owners dropped, on
/// whatever thread.
class statement_registry {
 public:
  void drop(std::string name) noexcept;
  /// Moves the dropped names to the end of `names`.
  void collect_dropped(std::vector<std::string>& names) {
    if (has_dropped_) move_dropped(names);
  }

 private:
  void move_dropped(std::vector<std::string>& names);

  std::atomic<bool> has_dropped_ = false;
  std::mutex mutex_;
  std::vector<std::string> dropped_;
};

struct prepared_state {
  prepared_state() = default;
  prepared_state(const prepared_state&) = delete;
  prepared_state& operator=(const prepared_state&) = delete;
  ~prepared_state() {
    if (owner) owner->drop(std::move(name));
  }

  std::string name;
  std::shared_ptr<statement_registry> owner;
  std::vector<fixed_type> parameter_types;
  std::shared_ptr<const column_list> columns;
};

}  // namespace pgflume::detail
