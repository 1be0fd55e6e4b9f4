#include "nested_column.hpp"

#include <algorithm>
#include <bit>

#include "failure.hpp"

namespace pgflume::adbc {
namespace {

void add_bit(std::vector<char>& bits, std::int32_t index, bool is_set) {
  if (index % 8 == 0) bits.push_back(0);
  bits.back() = static_cast<char>(bits.back() | (is_set ? 1 : 0) << index % 8);
}

bool has_offsets(std::string_view format) {
  return format == "u" || format == "+l" || format == "+m";
}

}  // namespace

nested_column::nested_column(std::string name, std::string format,
                             std::vector<nested_column> children)
    : name_(std::move(name)), format_(std::move(format)), children_(std::move(children)) {
  if (has_offsets(format_)) offsets_.push_back(0);
}

nested_column nested_column::not_null() && {
  is_nullable_ = false;
  return std::move(*this);
}

nested_column list_of(std::string name, std::vector<nested_column> members) {
  return {std::move(name), "+l", {{"item", "+s", std::move(members)}}};
}

nested_column& nested_column::operator[](std::string_view name) {
  const auto found = std::ranges::find(children_, name, &nested_column::name_);
  if (found != children_.end()) return *found;
  throw failure{ADBC_STATUS_INTERNAL, name_ + " has no " + std::string{name}};
}

void nested_column::add_slot(bool is_valid) {
  add_bit(validity_, length_++, is_valid);
  if (!is_valid) ++nulls_;
}

void nested_column::add_null() {
  if (has_offsets(format_)) {
    offsets_.push_back(offsets_.back());
    return add_slot(false);
  }
  add_number(0);
  validity_.back() = static_cast<char>(validity_.back() ^ 1 << (length_ - 1) % 8);
  ++nulls_;
}

void nested_column::add_text(std::optional<std::string_view> text) {
  if (!text) return add_null();
  if (values_.size() + text->size() > INT32_MAX)
    throw failure{ADBC_STATUS_INVALID_ARGUMENT, "the answer is over 2 GiB: ask for less"};
  values_.insert(values_.end(), text->begin(), text->end());
  offsets_.push_back(static_cast<std::int32_t>(values_.size()));
  add_slot(true);
}

void nested_column::add_number(std::int64_t number) {
  static_assert(std::endian::native == std::endian::little);
  if (format_ == "b") {
    add_bit(values_, length_, number != 0);
  } else {
    const auto bytes = std::bit_cast<std::array<char, sizeof number>>(number);
    const int width = format_ == "s" ? 2 : format_ == "l" ? 8 : 4;
    values_.insert(values_.end(), bytes.begin(), bytes.begin() + width);
  }
  add_slot(true);
}

void nested_column::end_list() {
  offsets_.push_back(item().length_);
  add_slot(true);
}

void nested_column::end_struct() {
  add_slot(true);
  for (nested_column& child : children_) {
    if (child.length_ < length_) child.add_null();
  }
}

void nested_column::end_union(std::string_view child) {
  const nested_column& chosen = (*this)[child];
  values_.push_back(static_cast<char>(&chosen - children_.data()));
  offsets_.push_back(chosen.length_ - 1);
  ++length_;
}

held_schema nested_column::schema(const std::shared_ptr<const void>& owner) const {
  node_parts<ArrowSchema> parts{owner};
  for (const nested_column& child : children_) parts.children.push_back(child.schema(owner));
  ArrowSchema fields{};
  fields.format = format_.c_str();
  fields.name = name_.c_str();
  fields.flags = is_nullable_ ? ARROW_FLAG_NULLABLE : 0;
  return make_node(fields, std::move(parts));
}

held_array nested_column::array(const std::shared_ptr<const void>& owner) const {
  node_parts<ArrowArray> parts{owner};
  for (const nested_column& child : children_) parts.children.push_back(child.array(owner));
  ArrowArray fields{};
  fields.length = length_;
  fields.null_count = nulls_;
  const auto add = [&](const void* buffer) {
    // Some consumers take no null pointer, even for a buffer of no bytes.
    alignas(8) static constexpr std::array<char, 8> nothing{};
    parts.buffers.at(static_cast<std::size_t>(fields.n_buffers++)) =
        buffer != nullptr ? buffer : nothing.data();
  };
  const bool is_union = format_.starts_with("+ud");
  add(is_union ? values_.data() : validity_.data());
  if (is_union || has_offsets(format_)) add(offsets_.data());
  if (!format_.starts_with('+')) add(values_.data());
  return make_node(fields, std::move(parts));
}

held_stream nested_column::into_stream() && {
  const auto owner = std::make_shared<const nested_column>(std::move(*this));
  return stream_of(owner->schema(owner), owner->length_ == 0 ? held_array{} : owner->array(owner));
}

}  // namespace pgflume::adbc
