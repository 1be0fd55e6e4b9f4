#include <pgflume/prepared_statement.hpp>

#include <random>

#include "client/prepared_state.hpp"
#include "client/result_storage.hpp"

namespace pgflume {
namespace detail {

std::span<const fixed_type> parameter_types(const prepared_state& statement) noexcept {
  return statement.parameter_types;
}

std::string random_name_part() {
  std::random_device random;
  return std::to_string(std::uniform_int_distribution<std::uint64_t>{}(random));
}

void statement_registry::drop(std::string name) noexcept {
  const std::lock_guard lock{mutex_};
  try {
    dropped_.push_back(std::move(name));
    has_dropped_ = true;
  } catch (const std::bad_alloc&) {  // The statement then lasts as long as the session.
  }
}

void statement_registry::move_dropped(std::vector<std::string>& names) {
  const std::lock_guard lock{mutex_};
  names.insert(names.end(), dropped_.begin(), dropped_.end());
  dropped_.clear();
  has_dropped_ = false;
}

}  // namespace detail

const column_list& prepared_statement::columns() const& noexcept {
  const auto& prepared = detail::access::state(state_).prepared;
  return prepared && prepared->columns ? *prepared->columns : detail::no_columns();
}

}  // namespace pgflume
