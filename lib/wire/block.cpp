#include "wire/block.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <new>

namespace pgflume::wire {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;

bool is_mapped(std::size_t size) { return size >= huge_page; }

char* checked(void* mapping) {
  if (mapping == MAP_FAILED) throw std::bad_alloc{};
  return static_cast<char*>(mapping);
}

char* allocate(std::size_t size) {
  if (!is_mapped(size)) return static_cast<char*>(::operator new(size));
  char* data =
      checked(::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  // Faulting in small pages costs more than filling them. Only advice, so failure is fine.
  ::madvise(data, size, MADV_HUGEPAGE);
  return data;
}

}  // namespace

void block::release() noexcept {
  if (is_mapped(size_)) {
    ::munmap(data_, size_);
  } else {
    ::operator delete(data_);
  }
}

void block::resize(std::size_t size) {
  if (is_mapped(size)) size = (size + huge_page - 1) / huge_page * huge_page;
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
