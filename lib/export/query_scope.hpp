#pragma once

#include <optional>
#include <string>

#include <pgflume/export.hpp>
#include <pgflume/transaction.hpp>

#include "export/exact_settings.hpp"
#include "export/query_reader.hpp"

namespace pgflume::transfer {

/// The transaction around the export of one statement: the caller's, one of its own, or none.
/// The `exact_settings` hold while it lasts.
class query_scope {
 public:
  query_scope(connection& db, const query& statement, const export_options& options);
  query_scope(const query_scope&) = delete;
  query_scope& operator=(const query_scope&) = delete;
  ~query_scope();

  failure_policy on_failure() const noexcept { return on_failure_; }
  /// After the last row. Without this, a transaction of its own is rolled back.
  void commit();

 private:
  void undo_settings();

  connection& db_;
  bool imports_;
  failure_policy on_failure_ = failure_policy::cancel;
  std::optional<transaction> own_;
  /// Unless empty, the caller's transaction has settings of the export's.
  std::string undoing_sql_;
};

}  // namespace pgflume::transfer
