#pragma once

#include <span>
#include <vector>

#include "session/machine.hpp"

namespace pgflume::detail {

/// Asks the catalog which built-in types lie under parameters' domains, also within arrays.
class base_type_lookup {
 public:
  explicit base_type_lookup(std::span<const oid> types);

  /// False, with nothing started, if all the types are built in.
  bool start(session::machine& protocol) const;
  void take_rows(batch_view rows);

  /// In the order given. A type with no built-in base stands for itself.
  const std::vector<detail::fixed_type>& types() const noexcept { return types_; }

 private:
  std::vector<detail::fixed_type> types_;
};

}  // namespace pgflume::detail
