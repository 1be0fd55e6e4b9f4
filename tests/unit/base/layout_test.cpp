// Types that cross the library's boundary in no exported signature, so abidiff does not see them.
// A change to one needs a new soname.
#include <pgflume/column.hpp>
#include <pgflume/load.hpp>

#include "support/catch.hpp"

namespace pgflume {
namespace {

template <class Base, class... Derived>
constexpr bool add_nothing = ((sizeof(Derived) == sizeof(Base)) && ...);

TEST_CASE("the errors keep their soname's layouts", "[abi]") {
  CHECK(sizeof(error) == sizeof(std::runtime_error) + sizeof(std::shared_ptr<void>));
  CHECK(add_nothing<error, usage_error, type_error, value_error, row_count_error, rolled_back_error,
                    partial_commit_error>);
  CHECK(add_nothing<connection_error, commit_unknown_error, connect_error, password_required_error,
                    protocol_error>);
  CHECK(add_nothing<cancelled_error, timeout_error>);
  CHECK(sizeof(file_error) == sizeof(error) + sizeof(std::error_code));
}

TEST_CASE("a view's columns keep their soname's layout", "[abi]") {
  CHECK(sizeof(detail::shared_columns) ==
        sizeof(column_list) + sizeof(std::weak_ptr<const column_list>) + alignof(column_list));
}

}  // namespace
}  // namespace pgflume
