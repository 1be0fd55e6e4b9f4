#include <pgflume/version.hpp>

namespace pgflume {

std::string_view version() noexcept { return PGFLUME_VERSION; }

}  // namespace pgflume
