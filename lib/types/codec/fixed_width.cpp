#include <pgflume/detail/fixed_width.hpp>
#include <pgflume/error.hpp>

namespace pgflume::detail {

void reject(const char* why) { throw value_error{why}; }

}  // namespace pgflume::detail
