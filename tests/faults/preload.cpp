// For LD_PRELOAD: gives a program the `operator new` of memory.cpp. It counts from the program's
// first connection. PGFLUME_FAIL_ONCE or PGFLUME_FAIL_FROM holds the allocation to fail, and
// PGFLUME_MEMORY_CAP a size. With none of these, it prints the count at the end.
#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "faults/memory.hpp"

namespace {

namespace memory = pgflume::test::memory;

std::atomic<bool> has_started = false;
bool has_fault = false;
std::size_t count_at_start = 0;

template <class Use>
void with_number(const char* variable, Use use) {
  const char* text = std::getenv(variable);
  if (text == nullptr) return;
  has_fault = true;
  use(std::strtoull(text, nullptr, 10));
}

void start() {
  count_at_start = memory::allocations();
  with_number("PGFLUME_FAIL_ONCE", [](auto n) { memory::fail_after(n, memory::shortage::once); });
  with_number("PGFLUME_FAIL_FROM",
              [](auto n) { memory::fail_after(n, memory::shortage::lasting); });
  with_number("PGFLUME_MEMORY_CAP", memory::cap_at);
}

[[gnu::destructor]] void report() {
  if (has_fault) return;
  std::fprintf(stderr, "allocations: %zu\n", memory::allocations() - count_at_start);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void* PQconnectdbParams(const char* const* keywords, const char* const* values,
                                   int expand) {
  if (!has_started.exchange(true)) start();
  const auto real = reinterpret_cast<decltype(&PQconnectdbParams)>(::dlsym(RTLD_NEXT, __func__));
  return real(keywords, values, expand);
}
