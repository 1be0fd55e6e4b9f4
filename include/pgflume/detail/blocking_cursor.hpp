#pragma once

#include <memory>

#include <pgflume/detail/api.hpp>
#include <pgflume/detail/cursor_state.hpp>

namespace pgflume::detail {

/// A cursor's batches, as `batch_range` gives a query's.
class PGFLUME_API blocking_cursor {
 public:
  /// Runs the first fetch.
  blocking_cursor(std::shared_ptr<engine> driven, const query& statement,
                  const row_formats& formats);

  const column_list& columns() const { return state().columns(); }
  batch_view next();
  summary close() { return state().close(); }

 private:
  cursor_state& state() const;
  void fetch();

  std::shared_ptr<engine> driven_;
  std::unique_ptr<cursor_state> state_;
};

}  // namespace pgflume::detail
