#include "io/statement_registry.hpp"

#include <random>

namespace pgflume {

std::span<const detail::fixed_type> detail::parameter_types(
    const prepared_state& statement) noexcept {
  return statement.parameter_types;
}

namespace io {

// Random, so that behind a pooler a name is an error rather than another client's statement.
std::string statement_registry::new_name() {
  std::random_device random;
  return "pgflume_" + std::to_string(std::uniform_int_distribution<std::uint64_t>{}(random));
}

void statement_registry::drop(std::string name) noexcept {
  const std::lock_guard lock{mutex_};
  try {
    dropped_.push_back(std::move(name));
  } catch (const std::bad_alloc&) {  // The statement then lasts as long as the session.
  }
}

void statement_registry::collect_dropped(std::vector<std::string>& names) {
  const std::lock_guard lock{mutex_};
  names.insert(names.end(), dropped_.begin(), dropped_.end());
  dropped_.clear();
}

}  // namespace io
}  // namespace pgflume
