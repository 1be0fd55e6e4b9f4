#include "wire/read_buffer.hpp"

#include <algorithm>
#include <cstring>

#include <pgflume/detail/layout.hpp>

namespace pgflume::wire {
namespace {

constexpr std::size_t largest_retained_block = std::size_t{32} << 20;
constexpr std::size_t smallest_useful_read = std::size_t{8} << 10;
// Shrinking at once would make a result of many huge rows regrow the buffer for each.
constexpr int reads_before_shrinking = 8;

}  // namespace

std::size_t read_buffer::capacity() const noexcept { return block_->size() - detail::row_padding; }

std::span<char> read_buffer::prepare(std::size_t awaited) {
  if (!block_retained_ && begin_ == end_ && block_->size() == usual_size) {
    begin_ = end_ = 0;
  } else if (!block_retained_) {
    reuse_block(awaited);
  } else if (std::max(begin_ + awaited, end_ + smallest_useful_read) > capacity()) {
    move_to_new_block(std::min(2 * block_->size(), largest_retained_block));
  }
  if (block_retained_ && end_ + usual_size > prefaulted_) {
    block_->prefault(std::max(end_, prefaulted_), end_ + 2 * usual_size);
    prefaulted_ = end_ + 2 * usual_size;
  }
  return {block_->data() + end_, std::min(capacity() - end_, usual_size)};
}

void read_buffer::reuse_block(std::size_t awaited) {
  if (begin_ > 0) {
    std::memmove(block_->data(), block_->data() + begin_, end_ - begin_);
    end_ -= begin_;
    begin_ = 0;
  }
  const std::size_t enough = std::max(awaited, end_) + usual_size;
  if (end_ == capacity()) {
    block_->resize(std::min(2 * block_->size(), enough));
  } else if (retaining_ || block_->size() < 4 * enough) {
    oversized_reads_ = 0;
  } else if (++oversized_reads_ > reads_before_shrinking) {
    block_->resize(enough);
  }
}

void read_buffer::move_to_new_block(std::size_t size) {
  const std::string_view kept = unread();
  auto fresh = std::make_shared<block>(std::max(size, kept.size() + smallest_useful_read));
  std::memcpy(fresh->data(), kept.data(), kept.size());
  block_ = std::move(fresh);
  block_retained_ = false;
  begin_ = prefaulted_ = 0;
  end_ = kept.size();
}

std::shared_ptr<const block> read_buffer::retain() noexcept {
  block_retained_ = true;
  retaining_ = true;
  return block_;
}

void read_buffer::trim() {
  if (block_retained_ || block_->size() > usual_size) move_to_new_block(usual_size);
  retaining_ = false;
}

}  // namespace pgflume::wire
