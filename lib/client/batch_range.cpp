#include <pgflume/batch_range.hpp>

#include <utility>

#include <pgflume/detail/blocking_exchange.hpp>
#include <pgflume/error.hpp>

namespace pgflume {

batch_range::batch_range(std::unique_ptr<detail::blocking_exchange> query) noexcept
    : state_(std::move(query)) {}
batch_range::batch_range(batch_range&& other) noexcept = default;
batch_range& batch_range::operator=(batch_range&& other) noexcept = default;
batch_range::~batch_range() = default;

detail::blocking_exchange& batch_range::running() const {
  if (!state_) throw usage_error{"the range has been moved from"};
  return *state_;
}

const column_list& batch_range::columns() const& { return running().columns(); }

batch_range::iterator batch_range::begin() & {
  if (std::exchange(iterated_, true)) throw usage_error{"a range can be iterated only once"};
  return iterator{*this};
}

batch_view batch_range::next() {
  return running().wait() == detail::progress::rows ? state_->batch() : batch_view{};
}

summary batch_range::close() {
  running().leave();
  return state_->finish();
}

}  // namespace pgflume
