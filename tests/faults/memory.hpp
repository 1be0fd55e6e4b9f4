#pragma once

#include <cstddef>

// This program's `operator new`, which the library uses too, on every thread.
namespace pgflume::test::memory {

enum class shortage { once, lasting };

/// Lets this many allocations succeed, and fails the next or all the rest.
void fail_after(std::size_t allocations, shortage kind) noexcept;
/// Fails every allocation that would take `bytes_in_use()` over this.
void cap_at(std::size_t bytes) noexcept;
/// Ends both, and says whether an allocation had failed.
bool restore() noexcept;

std::size_t allocations() noexcept;
std::size_t bytes_in_use() noexcept;

}  // namespace pgflume::test::memory
