#pragma once

#include <memory>

#include <pgflume/column.hpp>
#include <pgflume/row.hpp>
#include <pgflume/row_view.hpp>

namespace pgflume::detail {

/// Makes a `Row` of each view. Built once per result, from its columns.
template <class Row>
class row_reader;

template <>
class row_reader<row_view> {
 public:
  explicit row_reader(const column_list& /*columns*/) noexcept {}
  row_view operator()(row_view view) const noexcept { return view; }
};

template <>
class row_reader<row> {
 public:
  explicit row_reader(const column_list& columns) noexcept : columns_(share(columns)) {}
  row operator()(row_view view) const { return access::make<row>(view, columns_); }

 private:
  std::shared_ptr<const column_list> columns_;
};

}  // namespace pgflume::detail
