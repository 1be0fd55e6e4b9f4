// What the engine asks the catalog about a statement's types, unseen by its caller.
#pragma once

#include <memory>
#include <set>
#include <span>
#include <vector>

#include <pgflume/batch_view.hpp>
#include <pgflume/query.hpp>

#include "client/type_catalog.hpp"
#include "session/machine.hpp"
#include "types/codec/user_types.hpp"

namespace pgflume::detail {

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

/// What one connection has learnt of user-defined types, for the codecs. It does no I/O.
class user_type_lookup {
 public:
  /// The query for those that are new or may have changed, if there are any. Its rows go to
  /// `take_rows()`, and then comes `finish()`.
  std::optional<query> query_for(std::vector<oid> types);
  void take_rows(batch_view rows);
  void finish();

  /// Null before the first look-up.
  const std::shared_ptr<const user_types>& known() const noexcept { return known_; }
  /// Throws `type_error` if `type` is a composite, or an array of one, with other names.
  void check_names(const named_composite& parameter, oid type) const;

 private:
  std::vector<oid> asked_;
  client::type_catalog catalog_;
  std::shared_ptr<const user_types> known_;
  /// Of all types, only a composite can be altered.
  std::set<oid> unchanging_;
};

}  // namespace pgflume::detail
