#include <pgflume/version.hpp>

#define PGFLUME_SPELL(major, minor, patch) #major "." #minor "." #patch
#define PGFLUME_DOTTED(...) PGFLUME_SPELL(__VA_ARGS__)

namespace pgflume {
namespace {

constexpr std::string_view of_headers =
    PGFLUME_DOTTED(PGFLUME_VERSION_MAJOR, PGFLUME_VERSION_MINOR, PGFLUME_VERSION_PATCH);

#ifdef PGFLUME_PROJECT_VERSION
static_assert(of_headers == PGFLUME_PROJECT_VERSION, "version.hpp and meson.build must agree");
#endif

}  // namespace

std::string_view version() noexcept { return of_headers; }

}  // namespace pgflume
