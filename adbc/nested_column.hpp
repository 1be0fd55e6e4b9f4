#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "arrow_data.hpp"

namespace pgflume::adbc {

/// A column of the small, nested tables in which ADBC wants a database described.
class nested_column {
 public:
  /// `format` is Arrow's: b, s, i, I, l, u, +l, +m, +s or a dense union.
  nested_column(std::string name, std::string format, std::vector<nested_column> children = {});
  nested_column not_null() &&;

  /// A child by its name, or a list's only one.
  nested_column& operator[](std::string_view name);
  nested_column& item() { return children_.front(); }

  void add_null();
  void add_text(std::optional<std::string_view> text);
  /// Also for a boolean.
  void add_number(std::int64_t number);
  /// Ends a list, whose items have been added since the last.
  void end_list();
  /// Ends a struct. The children that got no value are NULL.
  void end_struct();
  /// Ends a union's value, which is the last of that child's.
  void end_union(std::string_view child);

  /// Of a struct, as one batch.
  held_stream into_stream() &&;

 private:
  void add_slot(bool is_valid);
  held_schema schema(const std::shared_ptr<const void>& owner) const;
  held_array array(const std::shared_ptr<const void>& owner) const;

  std::string name_;
  std::string format_;
  std::vector<nested_column> children_;
  bool is_nullable_ = true;
  std::int32_t length_ = 0;
  std::int32_t nulls_ = 0;
  std::vector<char> validity_;
  std::vector<std::int32_t> offsets_;
  std::vector<char> values_;
};

/// A list of structs.
nested_column list_of(std::string name, std::vector<nested_column> members);

}  // namespace pgflume::adbc
