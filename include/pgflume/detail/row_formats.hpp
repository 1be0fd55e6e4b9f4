#pragma once

#include <span>
#include <string_view>

#include <pgflume/column.hpp>

namespace pgflume::detail {

/// What a typed call wants of a result. The spans are static. A query's own formats override these.
struct row_formats {
  /// One for all columns, or one for each. None means text.
  std::span<const wire_format> each{};
  /// If there are any, `each` is for the columns with these names, which must be found first.
  std::span<const std::string_view> names{};
  /// The columns' user-defined types, if there are any, must be looked up first.
  bool needs_user_types = false;
};

}  // namespace pgflume::detail
