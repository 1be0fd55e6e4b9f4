#include <pgflume/transact.hpp>

#include <algorithm>
#include <random>
#include <thread>

#include <pgflume/sqlstate.hpp>

namespace pgflume::detail {

bool retry_policy::allow(const error& failure) noexcept {
  const auto* const refusal = dynamic_cast<const server_error*>(&failure);
  const bool is_conflict =
      refusal != nullptr && (refusal->sqlstate() == sqlstate::serialization_failure ||
                             refusal->sqlstate() == sqlstate::deadlock_detected);
  return ++runs_ < options_.attempts && is_conflict && !may_have_committed_;
}

// A login that fails is tried again only in the wake of a lost link, as while a server restarts.
// Otherwise a wrong password would be tried ten times.
bool retry_policy::allow_on_new_lease(const error& failure, bool is_connected) noexcept {
  if (allow(failure)) return true;
  if (is_connected || dynamic_cast<const connection_error*>(&failure) == nullptr ||
      dynamic_cast<const protocol_error*>(&failure) != nullptr) {
    return false;
  }
  has_lost_link_ |= dynamic_cast<const connect_error*>(&failure) == nullptr;
  return has_lost_link_ && runs_ < options_.attempts && !may_have_committed_;
}

std::chrono::microseconds retry_policy::pause() const {
  using std::chrono::microseconds;
  const auto within_a_day = [](std::chrono::milliseconds pause) -> microseconds {
    return std::clamp<std::chrono::milliseconds>(pause, {}, std::chrono::days{1});
  };
  const microseconds bound =
      std::min(within_a_day(options_.first_pause) * (1 << std::clamp(runs_ - 1, 0, 20)),
               within_a_day(options_.longest_pause));
  std::random_device random;
  return microseconds{std::uniform_int_distribution<microseconds::rep>{0, bound.count()}(random)};
}

void sleep_for(std::chrono::microseconds pause) { std::this_thread::sleep_for(pause); }

}  // namespace pgflume::detail
