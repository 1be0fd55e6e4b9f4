#include <pgflume/batch_range.hpp>

#include <utility>

#include <pgflume/error.hpp>

#include "client/running_query.hpp"

namespace pgflume {

batch_range::batch_range(std::unique_ptr<detail::running_query> query) noexcept
    : state_(std::move(query)) {}
batch_range::batch_range(batch_range&& other) noexcept = default;
batch_range& batch_range::operator=(batch_range&& other) noexcept = default;
batch_range::~batch_range() = default;

detail::running_query& batch_range::running() const {
  if (!state_) throw usage_error{"the range has been moved from"};
  return *state_;
}

const column_list& batch_range::columns() const {
  const auto& described = running().columns();
  return described ? *described : detail::no_columns();
}

batch_range::iterator batch_range::begin() {
  if (std::exchange(running().iterated, true))
    throw usage_error{"a range can be iterated only once"};
  return iterator{*this};
}

batch_view batch_range::next() { return running().next(); }

summary batch_range::close() { return running().leave(); }

}  // namespace pgflume
