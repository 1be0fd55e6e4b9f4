#include "wire/outgoing_value.hpp"

#include <algorithm>
#include <utility>

#include <pgflume/byte_source.hpp>
#include <pgflume/error.hpp>

namespace pgflume::wire {

outgoing_value::outgoing_value(detail::large_value value) : value_(std::move(value)) {
  if (value_.source && value_.source->has_begun) {
    throw usage_error{"the source of parameter $" + std::to_string(value_.position + 1) +
                      " has been read already: a query with a streamed_value runs once"};
  }
}

std::string_view outgoing_value::unsent() {
  if (!value_.source) return value_.bytes().substr(sent_);
  if (sent_ == read_) read_piece();
  return std::string_view{piece_}.substr(sent_ - piece_start_, read_ - sent_);
}

void outgoing_value::read_piece() {
  constexpr std::size_t largest_piece = std::size_t{256} << 10;
  if (!std::exchange(has_begun_, true)) {
    value_.source->has_begun = true;
    piece_.resize(std::min(value_.size + 1, largest_piece));
  }
  piece_start_ = read_;
  // At the end, this read must find nothing, or the value would be cut short.
  const std::size_t got = value_.source->source->read(piece_);
  if (got > value_.size - read_) refuse_size("more");
  if (got == 0 && read_ < value_.size) refuse_size(std::to_string(read_));
  read_ += got;
  if (got == 0) std::string{}.swap(piece_);
}

void outgoing_value::refuse_size(const std::string& found) const {
  throw connection_error{"the source of parameter $" + std::to_string(value_.position + 1) +
                         " was to have " + std::to_string(value_.size) + " bytes, and has " +
                         found + ": the statement did not run, and the connection is closed"};
}

}  // namespace pgflume::wire
