#pragma once

#include <memory>

#include <pgflume/column.hpp>

namespace pgflume::detail {

/// Whether any session would read a result's dates and intervals, as text, the way they were meant.
enum class date_text { portable, depends_on_settings };

std::shared_ptr<const column_list> make_shared_columns(column_list columns, date_text dates);
date_text date_text_of(const column_list& columns_of_view) noexcept;

}  // namespace pgflume::detail
