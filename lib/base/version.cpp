#include <pgflume/version.hpp>

#define PGFLUME_SPELL(major, minor, patch) #major "." #minor "." #patch
#define PGFLUME_DOTTED(...) PGFLUME_SPELL(__VA_ARGS__)

static_assert(std::string_view{PGFLUME_VERSION} == PGFLUME_DOTTED(PGFLUME_VERSION_MAJOR,
                                                                  PGFLUME_VERSION_MINOR,
                                                                  PGFLUME_VERSION_PATCH),
              "version.hpp and meson.build must agree");

namespace pgflume {

std::string_view version() noexcept { return PGFLUME_VERSION; }

}  // namespace pgflume
