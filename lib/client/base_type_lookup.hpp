#pragma once

#include <span>
#include <vector>

#include <pgflume/query.hpp>

#include "client/type_catalog.hpp"
#include "session/machine.hpp"

namespace pgflume::detail {

/// Its rows fill a `type_catalog`.
query query_for_types(const std::vector<oid>& types, client::type_catalog::wording words);

/// Asks the catalog which built-in types lie under parameters' domains, also within arrays.
class base_type_lookup {
 public:
  explicit base_type_lookup(std::span<const oid> given) : types_(given.begin(), given.end()) {}

  /// False, with nothing started, if all the types are built in.
  bool start(session::machine& protocol) const;
  void take_rows(batch_view rows);

  /// In the order given. A type with no built-in base stands for itself.
  std::vector<fixed_type> bases() const;

 private:
  std::vector<oid> types_;
  client::type_catalog catalog_;
};

}  // namespace pgflume::detail
