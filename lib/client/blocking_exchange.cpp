#include <pgflume/detail/blocking_exchange.hpp>

#include <utility>

#include "client/blocking_driver.hpp"

namespace pgflume::detail {

blocking_exchange::blocking_exchange(std::shared_ptr<engine> driven, purpose goal,
                                     const query_state& statement,
                                     std::span<const wire_format> typed_formats)
    : exchange(std::move(driven), goal, statement, typed_formats) {
  wait();
}

blocking_exchange::~blocking_exchange() {
  if (has_ended()) return;
  try {
    leave();
    finish();
  } catch (...) {  // Whoever wants the error finishes it first.
  }
}

progress blocking_exchange::wait() {
  for (;;) {
    const progress reached = advance();
    if (reached != progress::must_wait) return reached;
    wait_blocking(driven());
  }
}

summary blocking_exchange::finish() {
  while (wait() != progress::done) {
  }
  return ending();
}

}  // namespace pgflume::detail
