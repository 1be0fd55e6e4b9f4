#include <pgflume/result.hpp>

#include <algorithm>
#include <cstring>

#include <pgflume/error.hpp>

#include "client/result_storage.hpp"

namespace pgflume {
namespace detail {

const column_list& no_columns() noexcept {
  static const shared_columns none{column_list{}};
  return none;
}

// Returns where the batch's bytes now live.
const char* result_storage::keep_bytes(session::machine& source) {
  // A small result is copied, so that it does not hold on to a whole read buffer.
  constexpr std::size_t largest_copied_result = std::size_t{128} << 10;
  const batch_view batch = source.batch();
  byte_count_ += batch.size_bytes();
  if (row_count_ == 0 && byte_count_ + row_padding <= first_bytes_.size()) {
    std::memcpy(first_bytes_.data(), access::message(batch), byte_count_ + row_padding);
    return first_bytes_.data();
  }
  if (byte_count_ <= largest_copied_result) {
    blocks_.push_back(std::make_shared<wire::block>(batch.size_bytes() + row_padding));
    std::memcpy(blocks_.back()->data(), access::message(batch), batch.size_bytes());
    return blocks_.back()->data();
  }
  std::shared_ptr<const wire::block> block = source.retain_input();
  if (blocks_.empty() || blocks_.back() != block) blocks_.push_back(std::move(block));
  return access::message(batch);
}

void result_storage::append(session::machine& source) {
  const std::size_t added = source.batch().size();
  if (row_count_ + added == 1) {
    only_row_ = keep_bytes(source);
    row_count_ = 1;
    return;
  }
  const std::size_t index_size = (row_count_ + added) * sizeof(const char*);
  if (index_size > index_.size()) index_.resize(std::max(index_size, 2 * index_.size()));

  if (row_count_ == 1) *reinterpret_cast<const char**>(index_.data()) = only_row_;
  const char* message = keep_bytes(source);
  for (const char*& entry :
       std::span{reinterpret_cast<const char**>(index_.data()) + row_count_, added}) {
    entry = message;
    message += message_size(message);
  }
  row_count_ += added;
}

}  // namespace detail

std::span<const char* const> result::rows() const noexcept {
  return storage_ ? storage_->rows() : std::span<const char* const>{};
}

const column_list& result::columns() const& noexcept {
  return storage_ && storage_->columns ? *storage_->columns : detail::no_columns();
}

const summary& result::summary() const& noexcept {
  static const pgflume::summary nothing;
  return storage_ ? storage_->ending : nothing;
}

row_view result::operator[](std::size_t index) const& {
  if (index >= size()) {
    throw usage_error{"there is no row at index " + std::to_string(index) + ": the result has " +
                      std::to_string(size())};
  }
  return begin()[static_cast<std::ptrdiff_t>(index)];
}

}  // namespace pgflume
