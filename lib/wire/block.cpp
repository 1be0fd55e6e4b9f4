#include "wire/block.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <new>

namespace pgflume::wire {
namespace {

constexpr std::size_t mapping_unit = std::size_t{2} << 20;

bool is_mapped(std::size_t size) { return size >= mapping_unit; }

char* checked(void* mapping) {
  if (mapping == MAP_FAILED) throw std::bad_alloc{};
  return static_cast<char*>(mapping);
}

char* allocate(std::size_t size) {
  if (!is_mapped(size)) return static_cast<char*>(::operator new(size));
  return checked(::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

}  // namespace

void block::release() noexcept {
  if (is_mapped(size_)) {
    ::munmap(data_, size_);
  } else {
    ::operator delete(data_);
  }
}

// Huge pages would be cheaper still where memory is ready for them. But a virtual machine gives
// its free huge pages back to its host, and the first touch of those costs five times as much.
void block::prefault([[maybe_unused]] std::size_t begin,
                     [[maybe_unused]] std::size_t end) const noexcept {
#ifdef MADV_POPULATE_WRITE
  static const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  begin -= begin % page;
  // This is only advice, so a kernel that refuses it costs nothing but speed.
  if (is_mapped(size_) && begin < size_)
    ::madvise(data_ + begin, std::min(end, size_) - begin, MADV_POPULATE_WRITE);
#endif
}

void block::resize(std::size_t size) {
  if (is_mapped(size)) size = (size + mapping_unit - 1) / mapping_unit * mapping_unit;
    // ThreadSanitizer does not follow mremap, and reports races on the addresses that it frees.
#ifndef __SANITIZE_THREAD__
  if (is_mapped(size) && is_mapped(size_)) {
    data_ = checked(::mremap(data_, size_, size, MREMAP_MAYMOVE));
    size_ = size;
    return;
  }
#endif
  char* resized = allocate(size);
  if (data_ != nullptr) std::memcpy(resized, data_, std::min(size, size_));
  release();
  data_ = resized;
  size_ = size;
}

}  // namespace pgflume::wire
