#include <pgflume/detail/process_mark.hpp>

#include <pthread.h>

#include <atomic>
#include <exception>
#include <new>
#include <utility>

#include <pgflume/error.hpp>

namespace pgflume::detail {

std::uint32_t process_mark::forks_so_far = 0;

process_mark::process_mark() noexcept {
  [[maybe_unused]] static const int registered =
      ::pthread_atfork(nullptr, nullptr, [] { ++forks_so_far; });
}

void process_mark::refuse() {
  throw connection_error{
      "the connection or pool was made before a fork, and belongs to the parent process: make a "
      "new one in the child"};
}

// The objects stay reachable, so that a leak checker does not report them.
void leave_to_parent(std::shared_ptr<const void> inherited) noexcept {
  struct node {
    std::shared_ptr<const void> kept;
    const node* next = nullptr;
  };
  static std::atomic<const node*> last = nullptr;
  auto* const added = new (std::nothrow) node{std::move(inherited)};
  if (added == nullptr) std::terminate();  // The only other way would harm the parent.
  added->next = last.exchange(added);
}

}  // namespace pgflume::detail
