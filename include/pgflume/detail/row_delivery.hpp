#pragma once

#include <optional>

#include <pgflume/detail/exchange.hpp>
#include <pgflume/detail/row_reader.hpp>
#include <pgflume/detail/view_check.hpp>

namespace pgflume::detail {

/// Checks an exchange's columns when they come, and then makes a `Row` of each of its rows.
template <class Row>
class row_delivery {
 public:
  /// After `described` or `rows`.
  template <class Accept>
  void on(progress reached, const exchange& running, Accept&& accept) {
    if (reached == progress::described) return static_cast<void>(read_.emplace(running.columns()));
    read_each(running.batch(), *read_, accept);
  }

  /// After `done`. A statement that returns no result suits no typed row.
  void finish(const exchange& running) {
    if (!read_) read_.emplace(running.columns());
  }

 private:
  std::optional<row_reader<Row>> read_;
};

}  // namespace pgflume::detail
