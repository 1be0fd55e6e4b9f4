#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <pgflume/detail/api.hpp>
#include <pgflume/detail/exchange.hpp>
#include <pgflume/query.hpp>

namespace pgflume::detail {

class statement_registry;

/// A cursor, for either driver: what to ask for next, and the rows of the last fetch. It runs
/// nothing itself. Its end has the connection's next request close it.
class PGFLUME_API cursor_state {
 public:
  cursor_state(query statement, const row_formats& formats) noexcept
      : statement_(std::move(statement)), formats_(formats) {}
  cursor_state(const cursor_state&) = delete;
  cursor_state& operator=(const cursor_state&) = delete;
  ~cursor_state() { close(); }

  /// Whether `take_batch()` has nothing to give until another fetch has run.
  bool needs_fetch() const noexcept { return !has_ended_ && count_ == 0; }
  /// The request for `purpose::read_rows`. Throws `usage_error` unless the connection is free, and
  /// in the transaction that the cursor began in.
  const query_state& begin_fetch(const std::shared_ptr<engine>& driven);
  const row_formats& formats() const noexcept { return formats_; }
  void keep(batch_view rows);
  void end_fetch(const exchange& done);

  /// Valid until the next fetch begins. Empty at the end.
  batch_view take_batch() noexcept;
  const column_list& columns() const noexcept;
  /// Sends nothing.
  summary close() noexcept;

 private:
  query statement_;
  row_formats formats_;
  std::weak_ptr<engine> opened_on_;
  std::shared_ptr<statement_registry> registry_;
  std::uint64_t transaction_ = 0;
  std::string rows_;
  lent_copy lent_;
  std::size_t count_ = 0;
  summary ending_;
  bool is_fetching_ = false;
  bool has_ended_ = false;
};

}  // namespace pgflume::detail
