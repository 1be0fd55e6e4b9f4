#include <algorithm>
#include <utility>

#include <pgflume/detail/layout.hpp>
#include <pgflume/detail/oids.hpp>
#include <pgflume/error.hpp>

#include "base/copy_format.hpp"
#include "base/remedy_text.hpp"
#include "format/binary_header.hpp"
#include "format/read/block_reader.hpp"
#include "format/read/column_names.hpp"
#include "format/read/new_columns.hpp"
#include "format/read/text_encoding.hpp"

namespace pgflume::format {
namespace {

namespace oids = detail::oids;
using detail::load_big_endian;

// `format_type()` names a type's schema only if the session's search_path lacks it.
bool is_same_name(std::string_view left, std::string_view right) {
  if (left.size() < right.size()) std::swap(left, right);
  return left == right || (left.ends_with(right) && left[left.size() - right.size() - 1] == '.');
}

bool is_same_type(const stored_column& stored, const table_column& column) {
  const auto is_string = [](oid type) { return type == oids::text || type == oids::varchar; };
  if (is_string(stored.type) && is_string(column.type)) return true;
  if (stored.type < oids::first_user_oid || column.type < oids::first_user_oid) {
    return stored.type == column.type;
  }
  return !stored.type_name.empty() && (is_same_name(stored.type_name, column.base_type_name) ||
                                       is_same_name(stored.type_name, column.type_name));
}

void check_type(const stored_column& stored, const table_column& column, bool assume_types) {
  // A dump holds the text of a type that has no binary form.
  const bool is_dumped_as_text = !column.has_binary_input && !column.shape.is_of_vectors();
  if (stored.type == oids::text && is_dumped_as_text) return;
  const std::string start = "the column " + shown(column.name) + " is " + column.type_name;
  if (is_same_type(stored, column)) {
    if (!is_dumped_as_text) return;
    throw type_error{start +
                     ", and the binary input holds OIDs for it, which stand for other objects in "
                     "another database: if it is from this one, give " +
                     remedy_text("input.assume_types", "true")};
  }
  if (stored.type_name.empty() && std::min(stored.type, column.type) >= oids::first_user_oid) {
    if (assume_types) return;
    throw type_error{start +
                     ", but the binary input does not name the type that it holds there: if it is "
                     "the same, give " +
                     remedy_text("input.assume_types", "true")};
  }
  throw type_error{
      start + ", but the binary input holds " +
      (stored.type_name.empty() ? detail::sql_type_name(stored.type) : stored.type_name) +
      " for it: cast it in the dump's query, or dump as text or CSV"};
}

// The server prints the value, so it must know the type by its number.
void adopt_type(const stored_column& stored, table_column& operand) {
  if (!types::row_of(stored.type).id && oids::element_of(stored.type) == 0) {
    throw type_error{"an expression names " + shown(operand.name) +
                     ", but can use a binary input's field only if the input records a built-in "
                     "type for it: dump as CSV"};
  }
  const bool is_sized =
      stored.type == oids::bpchar || oids::element_of(stored.type) == oids::bpchar;
  const std::string name = detail::sql_type_name(stored.type);
  operand.type_name =
      is_sized ? "bpchar" + name.substr(std::string_view{"character"}.size()) : name;
}

class binary_reader final : public block_reader {
 public:
  explicit binary_reader(opened_input input) : block_reader(std::move(input)) {
    input_window& window = *input_.window;
    layout_.format = file_format::binary;
    layout_.raw_header = window.peek(binary_header_size(window.peek(binary_prefix_size)));
    layout_.raw_trailer = binary_trailer;
    const auto description = parse_binary_header(layout_.raw_header);
    window.consume(layout_.raw_header.size());
    const column_binding binding = description ? bind_described(*description) : bind_assumed();
    layout_.columns = binding.columns;
    layout_.encoding = input_.encoding;
    fields_ = binding.fields;
    cells_.resize(binding.file_width);
    takes_all_in_order_ = binding.takes_all_in_order();
  }

 private:
  column_binding bind_described(const binary_description& description) {
    input_.encoding = canonical_encoding(description.encoding);
    if (input_.encoding.starts_with("UTF-16"))
      throw value_error{"the binary input's header is damaged"};
    if (input_.purpose.makes_table) {
      name_recorded_columns(input_, description.columns);
      layout_.new_columns = input_.new_columns;
      if (input_.made_table.empty() && !description.columns.empty()) return {};
    }
    column_binding binding =
        column_names{input_}.bind_recorded(description.columns, input_.encoding);
    for (std::size_t at = 0; at < binding.fields.size(); ++at) {
      const stored_column& field = description.columns[binding.fields[at]];
      table_column& column = binding.columns[at];
      column.is_operand ? adopt_type(field, column)
                        : check_type(field, column, input_.options.assume_types);
    }
    return binding;
  }

  column_binding bind_assumed() {
    if (input_.purpose.makes_table) {
      throw type_error{"the binary input records no types, so no table can be made from it"};
    }
    if (!input_.options.assume_types) {
      throw type_error{
          "the binary input records no types, and the server would misread any that differ from "
          "the table's: if they are the same, give " +
          remedy_text("input.assume_types", "true")};
    }
    const std::string_view count = input_.window->peek(2);
    const std::size_t width = count.size() == 2 ? load_big_endian<std::uint16_t>(count.data()) : 0;
    const column_names names{input_};
    names.check_options_apply(names.names_by_position(width), input_.client_encoding);
    column_binding binding = names.bind_by_position(width);
    for (table_column& column : binding.columns) {
      if (column.is_operand) adopt_type({}, column);
    }
    return binding;
  }

  std::size_t split(block from, record_batch& batch) override {
    std::string_view rest = from.bytes;
    while (!rest.empty() && !is_full(batch)) {
      if (has_ended_) fail("data follows the binary input's trailer");
      if (rest.starts_with(binary_trailer)) {
        has_ended_ = true;
        rest.remove_prefix(binary_trailer.size());
        continue;
      }
      // A copy of fields that were just written would wait for those writes.
      const std::size_t start = batch.fields.size();
      batch.fields.resize(start + fields_.size());
      const std::span taken = std::span{batch.fields}.subspan(start);
      const std::size_t size = read_tuple(rest, takes_all_in_order_ ? taken : std::span{cells_});
      if (size == 0 && from.is_last) fail("the binary input is cut short");
      if (size == 0) {
        batch.fields.resize(start);
        break;
      }
      batch.records.push_back({line_++, rest.substr(0, size)});
      for (std::size_t at = 0; !takes_all_in_order_ && at < taken.size(); ++at)
        taken[at] = cells_[fields_[at]];
      rest.remove_prefix(size);
    }
    return from.bytes.size() - rest.size();
  }

  // Returns its size, or 0 if it is not all there.
  std::size_t read_tuple(std::string_view bytes, std::span<input_field> fields) {
    std::size_t at = sizeof(std::int16_t);
    if (bytes.size() < at) return 0;
    if (const auto count = load_big_endian<std::uint16_t>(bytes.data()); count != cells_.size()) {
      fail("the record has " + std::to_string(count) + " fields instead of " +
           std::to_string(cells_.size()));
    }
    for (input_field& field : fields) {
      check_size(at + sizeof(std::int32_t));
      if (bytes.size() < at + sizeof(std::int32_t)) return 0;
      const auto length = load_big_endian<std::int32_t>(bytes.data() + at);
      if (length < -1) fail("a field has the impossible length " + std::to_string(length));
      at += sizeof length;
      field.data = bytes.data() + at;
      field.size = static_cast<std::uint32_t>(std::max(length, 0));
      field.is_null = length == -1;
      at += field.size;
    }
    check_size(at);
    return at <= bytes.size() ? at : 0;
  }

  bool has_own_ending() const noexcept override { return true; }
  void finish() override {
    if (!has_ended_) fail("the binary input is cut short: it has no trailer");
  }

  std::vector<std::size_t> fields_;
  std::vector<input_field> cells_;
  bool takes_all_in_order_ = false;
  bool has_ended_ = false;
};

}  // namespace

std::unique_ptr<record_reader> open_binary(opened_input input) {
  return std::make_unique<binary_reader>(std::move(input));
}

}  // namespace pgflume::format
