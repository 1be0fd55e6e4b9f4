#pragma once

#include <cstddef>

namespace pgflume::test {

/// How often this thread has called `operator new`, in the library too.
std::size_t allocations() noexcept;

}  // namespace pgflume::test
