#include "faults/memory.hpp"

#include <malloc.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <new>

namespace pgflume::test::memory {
namespace {

std::atomic<std::size_t> count = 0;
std::atomic<std::size_t> in_use = 0;
std::atomic<std::size_t> first_to_fail = SIZE_MAX;
std::atomic<std::size_t> last_to_fail = SIZE_MAX;
std::atomic<std::size_t> cap = SIZE_MAX;
std::atomic<bool> has_failed = false;

void* allocate(std::size_t size) noexcept {
  const std::size_t number = count++;
  if ((number >= first_to_fail && number <= last_to_fail) || size > cap || in_use > cap - size) {
    has_failed = true;
    return nullptr;
  }
  void* made = std::malloc(size == 0 ? 1 : size);
  in_use += ::malloc_usable_size(made);
  return made;
}

void release(void* made) noexcept {
  in_use -= ::malloc_usable_size(made);
  std::free(made);
}

}  // namespace

void fail_after(std::size_t allocations, shortage kind) noexcept {
  const std::size_t first = count + allocations;
  last_to_fail = kind == shortage::once ? first : SIZE_MAX;
  first_to_fail = first;
}

void cap_at(std::size_t bytes) noexcept { cap = bytes; }

bool restore() noexcept {
  first_to_fail = cap = SIZE_MAX;
  return has_failed.exchange(false);
}

std::size_t allocations() noexcept { return count; }
std::size_t bytes_in_use() noexcept { return in_use; }

}  // namespace pgflume::test::memory

void* operator new(std::size_t size) {
  if (void* made = pgflume::test::memory::allocate(size)) return made;
  throw std::bad_alloc{};
}
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return pgflume::test::memory::allocate(size);
}
void operator delete(void* made) noexcept { pgflume::test::memory::release(made); }
void operator delete(void* made, std::size_t /*size*/) noexcept {
  pgflume::test::memory::release(made);
}
