#pragma once

#include <optional>

#include <pgflume/export.hpp>
#include <pgflume/transaction.hpp>

#include "transfer/export_plan.hpp"

namespace pgflume::transfer {

/// The transaction around the export of one statement: the caller's, one of its own, or none.
class query_scope {
 public:
  query_scope(connection& db, const query& statement, const export_options& options);

  failure_policy on_failure() const noexcept { return on_failure_; }
  /// After the last row. Without this, a transaction of its own is rolled back.
  void commit();

 private:
  connection& db_;
  bool imports_;
  failure_policy on_failure_ = failure_policy::cancel;
  std::optional<transaction> own_;
};

}  // namespace pgflume::transfer
