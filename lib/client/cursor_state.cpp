#include <pgflume/detail/cursor_state.hpp>

#include <algorithm>
#include <utility>

#include "client/engine.hpp"
#include "client/result_storage.hpp"

namespace pgflume::detail {
namespace {

// Only rows can be asked for, so each fetch goes by the size of the last one's.
constexpr std::size_t first_fetch_rows = 16;
constexpr std::size_t fetch_growth = 16;
constexpr std::size_t most_fetch_rows = 16'384;
constexpr std::size_t fetch_bytes = std::size_t{1} << 20;

}  // namespace

const query_state& cursor_state::begin_fetch(const std::shared_ptr<engine>& driven) {
  const connection_state now = driven->state();
  if (now == connection_state::closed) throw connection_error{"the connection is closed"};
  if (now == connection_state::busy) throw_busy();
  if (is_fetching_) throw usage_error{"the cursor cannot go on: its last fetch failed"};
  query_state& request = access::state(statement_);
  if (!registry_) {
    if (now == connection_state::idle) {
      throw usage_error{"a cursor lives inside a transaction: begin one first"};
    }
    request.cursor = {
        std::string{session::portal_prefix} + std::to_string(driven->next_cursor_number()),
        first_fetch_rows};
    opened_on_ = driven;
    registry_ = driven->registry();
    transaction_ = driven->protocol().transactions_ended();
  } else if (opened_on_.lock() != driven ||
             transaction_ != driven->protocol().transactions_ended()) {
    throw usage_error{"the cursor's transaction has ended"};
  }
  is_fetching_ = true;
  lent_.end();
  rows_.clear();
  return request;
}

void cursor_state::keep(batch_view rows) { rows_.append(access::message(rows), rows.size_bytes()); }

void cursor_state::end_fetch(const exchange& done) {
  query_state& request = access::state(statement_);
  const std::size_t count = done.ending().rows;
  const std::size_t fitting = fetch_bytes * count / std::max<std::size_t>(rows_.size(), 1);
  request.cursor.rows = static_cast<std::uint32_t>(std::clamp<std::size_t>(
      fitting, 1, std::clamp<std::size_t>(count * fetch_growth, 1, most_fetch_rows)));
  if (!request.cursor.columns) request.cursor.columns = share(done.columns());
  request.parameters = {};
  ending_.command = done.ending().command;
  count_ = rows_.empty() ? 0 : count;
  rows_.append(row_padding, '\0');
  ending_.rows += count;
  is_fetching_ = false;
  has_ended_ = !done.driven().protocol().outcome().is_suspended;
  if (has_ended_) std::exchange(registry_, nullptr)->drop(std::move(request.cursor.portal));
}

batch_view cursor_state::take_batch() noexcept {
  lent_.end();
  const std::size_t count = std::exchange(count_, 0);
  if (count == 0) return {};
  const std::string_view messages{rows_.data(), rows_.size() - row_padding};
  return lend(access::make<batch_view>(messages, count, &columns(), ending_.rows - count),
              &columns(), lent_);
}

const column_list& cursor_state::columns() const noexcept {
  const auto& known = access::state(statement_).cursor.columns;
  return known ? *known : no_columns();
}

summary cursor_state::close() noexcept {
  if (registry_) {
    std::exchange(registry_, nullptr)->drop(std::move(access::state(statement_).cursor.portal));
  }
  has_ended_ = true;
  count_ = 0;
  lent_.end();
  return ending_;
}

}  // namespace pgflume::detail
