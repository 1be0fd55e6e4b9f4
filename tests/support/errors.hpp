#pragma once

#include <stdexcept>
#include <string_view>

namespace pgflume::test {

/// The `Error` that the call throws. Any other outcome is an exception, which fails the test.
template <class Error, class Call>
Error thrown_by(Call&& call) {
  try {
    call();
  } catch (const Error& error) {
    return error;
  }
  throw std::logic_error{"the call threw nothing"};
}

inline bool mentions(const std::exception& error, std::string_view words) {
  return std::string_view{error.what()}.find(words) != std::string_view::npos;
}

}  // namespace pgflume::test
