#include <pgflume/prepared_statement.hpp>

#include "client/result_storage.hpp"
#include "io/statement_registry.hpp"

namespace pgflume {

const column_list& prepared_statement::columns() const& noexcept {
  const auto& prepared = detail::access::state(state_).prepared;
  return prepared && prepared->columns ? *prepared->columns : detail::no_columns();
}

}  // namespace pgflume
