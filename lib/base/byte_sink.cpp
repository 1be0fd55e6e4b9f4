#include <pgflume/byte_sink.hpp>

namespace pgflume {

void byte_sink::abandon(std::string_view ending) noexcept {
  try {
    write(ending);
  } catch (...) {  // The caller gets the first failure.
  }
}

}  // namespace pgflume
