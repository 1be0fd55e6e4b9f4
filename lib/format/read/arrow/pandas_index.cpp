// Makes the index of a frame of pandas into columns, wherever pandas has put it.
#include "format/read/arrow/pandas_index.hpp"

#include <algorithm>
#include <charconv>

#include <pgflume/error.hpp>

#include "base/remedy_text.hpp"
#include "format/read/json_scanner.hpp"
#include "format/read/text_encoding.hpp"

namespace pgflume::format::arrow {
namespace {

std::int64_t read_range_bound(std::string_view text) {
  std::int64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc{})
    throw json_fault{shown(text) + " is no integer of 64 bits"};
  return number;
}

index_range read_index_range(std::string_view level) {
  index_range range{json_member_text(level, "name"),
                    read_range_bound(json_member(level, "start", "0")),
                    read_range_bound(json_member(level, "step", "1"))};
  const int128 stop = read_range_bound(json_member(level, "stop", "0"));
  if (range.step == 0) throw json_fault{"a range has the step 0"};
  const int128 count = (stop - range.start + range.step - (range.step > 0 ? 1 : -1)) / range.step;
  range.count = static_cast<std::uint64_t>(std::max<int128>(count, 0));
  return range;
}

}  // namespace

std::vector<index_range> add_index_ranges(const ArrowSchema& schema, source_type& row) {
  std::vector<index_range> ranges;
  const std::string_view metadata = find_metadata(schema, "pandas").value_or("{}");
  int levels = 0;
  for (const std::string_view level : json_elements(json_member(metadata, "index_columns", "[]"))) {
    const std::string unnamed = std::string{"__index_level_"} + std::to_string(levels++) + "__";
    // A level that is a column is only its name here.
    if (!level.starts_with('{')) continue;
    index_range range = read_index_range(level);
    if (range.name.empty() && range.start == 0 && range.step == 1) continue;
    if (range.name.empty() || std::ranges::count(row.children, range.name, &source_type::name) != 0)
      range.name = unnamed;
    row.children.insert(
        row.children.begin() + std::ssize(ranges),
        {.kind = source_type::integer, .width = 8, .name = range.name, .format = "l"});
    ranges.push_back(std::move(range));
  }
  return ranges;
}

void check_is_default_index(source_column values, std::uint64_t first) {
  for (std::size_t row = 0; row < values.rows; ++row) {
    const source_value value = values[row];
    if (values.type.kind == source_type::integer && !value.is_null() &&
        value.integer() == int128{first + row})
      continue;
    throw usage_error{
        "pandas' index is not 0, 1, 2..., and the table has no column for it. Give it a column's "
        "name with rename_axis(), or drop it with reset_index(drop=True) or index=False\nOr give " +
        remedy_text("input.renames") + " or " + remedy_text("input.omitted", values.type.name)};
  }
}

void check_range_fits(const index_range& range, std::uint64_t rows, bool is_at_end) {
  if (is_at_end ? rows == range.count : rows <= range.count) return;
  throw value_error{std::string{"pandas' index "} + shown(range.name) + " is a range for " +
                    std::to_string(range.count) + " rows, and the input has " +
                    (is_at_end ? "fewer" : "more") +
                    ", so its values are lost. Call reset_index() first\nOr leave it out with " +
                    remedy_text("input.omitted", range.name)};
}

indexed_batch::indexed_batch(const ArrowArray& rows, const std::vector<index_range>& ranges,
                             std::uint64_t first)
    : whole_(rows), levels_(ranges.size()) {
  if (ranges.empty() || rows.length < 0 || rows.offset < 0 || rows.n_children < 0) return;
  for (std::size_t at = 0; at < ranges.size(); ++at) {
    level& made = levels_[at];
    // The sums wrap around, and so give two's complement.
    const auto step = static_cast<std::uint64_t>(ranges[at].step);
    std::uint64_t next = static_cast<std::uint64_t>(ranges[at].start) + first * step;
    made.values.resize(static_cast<std::size_t>(rows.offset));
    for (std::int64_t row = 0; row < rows.length; ++row, next += step) made.values.push_back(next);
    made.buffers[1] = made.values.data();
    made.array.length = std::ssize(made.values);
    made.array.n_buffers = std::ssize(made.buffers);
    made.array.buffers = made.buffers.data();
    children_.push_back(&made.array);
  }
  children_.insert(children_.end(), rows.children, rows.children + rows.n_children);
  whole_.n_children = std::ssize(children_);
  whole_.children = children_.data();
}

}  // namespace pgflume::format::arrow
