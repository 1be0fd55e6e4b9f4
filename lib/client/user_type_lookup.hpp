#pragma once

#include <memory>
#include <set>
#include <vector>

#include <pgflume/batch_view.hpp>
#include <pgflume/query.hpp>

#include "client/type_catalog.hpp"
#include "types/codec/user_types.hpp"

namespace pgflume::detail {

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
