#include <pgflume/transact.hpp>

#include <algorithm>
#include <random>
#include <thread>

namespace pgflume::detail {

std::optional<std::chrono::microseconds> pause_before_retry(const server_error& failure, int runs,
                                                            const transact_options& options) {
  using std::chrono::microseconds;
  const bool is_conflict = failure.sqlstate() == "40001" || failure.sqlstate() == "40P01";
  if (!is_conflict || runs >= options.attempts) return std::nullopt;

  const auto within_a_day = [](std::chrono::milliseconds pause) -> microseconds {
    return std::clamp<std::chrono::milliseconds>(pause, {}, std::chrono::days{1});
  };
  const microseconds bound =
      std::min(within_a_day(options.first_pause) * (1 << std::min(runs - 1, 20)),
               within_a_day(options.longest_pause));
  std::random_device random;
  return microseconds{std::uniform_int_distribution<microseconds::rep>{0, bound.count()}(random)};
}

void sleep_for(std::chrono::microseconds pause) { std::this_thread::sleep_for(pause); }

}  // namespace pgflume::detail
