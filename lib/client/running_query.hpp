#pragma once

#include <exception>
#include <memory>
#include <optional>

#include <pgflume/batch_view.hpp>
#include <pgflume/summary.hpp>

#include "io/engine.hpp"

namespace pgflume::detail {

/// One blocking exchange from its start to its end. It remembers the end, so it never disturbs a
/// later query, and leaves the connection ready or closed when it is destroyed.
class running_query {
 public:
  /// Returns once the columns are known, or the statement has ended without any.
  running_query(std::shared_ptr<engine> driven, const session::request& wanted);
  running_query(const running_query&) = delete;
  running_query& operator=(const running_query&) = delete;
  ~running_query();

  /// Null unless the statement returns a result.
  const std::shared_ptr<const column_list>& columns() const noexcept { return columns_; }

  /// Empty at the end.
  batch_view next();
  /// Waits for the end of a request that delivers no rows.
  summary finish();
  summary leave();

  bool iterated = false;

 private:
  progress advance();

  std::shared_ptr<engine> engine_;
  std::shared_ptr<const column_list> columns_;
  std::optional<summary> summary_;
  std::exception_ptr failure_;
};

/// What `columns()` is for a statement that returns no result.
const column_list& no_columns() noexcept;

}  // namespace pgflume::detail
