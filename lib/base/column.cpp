#include <pgflume/column.hpp>

#include <algorithm>

#include <pgflume/error.hpp>

namespace pgflume {

const column& column_list::operator[](std::size_t index) const {
  if (index >= size()) {
    throw usage_error{"there is no column at index " + std::to_string(index) + ": the result has " +
                      std::to_string(size())};
  }
  return columns_[index];
}

std::size_t column_list::index_of(std::string_view name) const {
  const auto has_name = [name](const column& candidate) { return candidate.name() == name; };
  const column* found = std::find_if(begin(), end(), has_name);
  if (found == end()) {
    std::string names;
    for (const column& other : columns_)
      names += (names.empty() ? " \"" : ", \"") + other.name() + '"';
    throw usage_error{"there is no column named \"" + std::string{name} + "\": the result has" +
                      (empty() ? " none" : names)};
  }
  if (std::any_of(found + 1, end(), has_name)) {
    throw usage_error{"the column name \"" + std::string{name} +
                      "\" is ambiguous: several columns have it, so use a position"};
  }
  return static_cast<std::size_t>(found - begin());
}

std::shared_ptr<const column_list> detail::make_shared_columns(column_list columns,
                                                               date_text dates) {
  auto shared = std::make_shared<shared_columns>(std::move(columns));
  shared->self = shared;
  shared->dates = dates;
  return shared;
}

}  // namespace pgflume
