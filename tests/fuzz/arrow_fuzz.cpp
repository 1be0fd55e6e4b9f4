// A well-formed Arrow column of any type and any values, on its way into a column of any type.

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <string>
#include <vector>

#include <pgflume/error.hpp>

#include "format/read/arrow/value_plan.hpp"
#include "fuzz/fuzz.hpp"

namespace pgflume::fuzz {
namespace {

namespace arrow = format::arrow;
namespace oids = detail::oids;

/// Takes a type and its values off the input. Each buffer has its exact size, for the sanitizer.
class column {
 public:
  column(std::string_view& input, std::int64_t length, int depth) : input_(input) {
    struct flat_type {
      const char* format;
      std::int64_t width;
    };
    constexpr auto flat = std::to_array<flat_type>({{"b", 1},
                                                    {"c", 1},
                                                    {"S", 2},
                                                    {"i", 4},
                                                    {"l", 8},
                                                    {"L", 8},
                                                    {"e", 2},
                                                    {"f", 4},
                                                    {"g", 8},
                                                    {"d:9,2,32", 4},
                                                    {"d:38,10", 16},
                                                    {"d:20,-3", 16},
                                                    {"d:76,40,256", 32},
                                                    {"w:16", 16},
                                                    {"tdD", 4},
                                                    {"tdm", 8},
                                                    {"tts", 4},
                                                    {"ttn", 8},
                                                    {"tss:", 8},
                                                    {"tsu:UTC", 8},
                                                    {"tsn:", 8},
                                                    {"tDs", 8},
                                                    {"tDn", 8},
                                                    {"tiM", 4},
                                                    {"tiD", 8},
                                                    {"tin", 16}});
    const std::size_t choice = take_number(input) % (flat.size() + (depth < 3 ? 6 : 2));
    array = {.length = length, .null_count = -1, .offset = take_number(input) % 3};
    schema.name = "m";
    const std::int64_t slots = array.offset + length;
    add_bytes((slots + 7) / 8, '\xff');
    if (choice < flat.size()) {
      schema.format = flat[choice].format;
      add_bytes(slots * flat[choice].width);
    } else {
      add_compound(choice - flat.size(), slots, depth + 1);
    }
    array.n_buffers = std::ssize(pointers_);
    array.buffers = pointers_.data();
  }

  ArrowSchema schema{};
  ArrowArray array{};

 private:
  void add_compound(std::size_t choice, std::int64_t slots, int depth) {
    constexpr std::array formats{"u", "z", "+l", "+w:2", "+s", "c"};
    schema.format = formats.at(choice);
    const std::int64_t inner = choice < 3 ? add_offsets(slots) : choice == 3 ? 2 * slots : slots;
    if (choice < 2) return add_bytes(inner);
    if (choice == 5) add_bytes(slots);
    child_ = std::make_unique<column>(input_, inner, depth);
    child_schema_ = &child_->schema;
    child_array_ = &child_->array;
    if (choice == 5) {
      schema.dictionary = child_schema_;
      array.dictionary = child_array_;
      return;
    }
    schema.n_children = array.n_children = 1;
    schema.children = &child_schema_;
    array.children = &child_array_;
  }

  void add_bytes(std::int64_t size, char filler = 0) {
    std::vector<char>& bytes = buffers_.emplace_back(static_cast<std::size_t>(size), filler);
    input_.remove_prefix(input_.copy(bytes.data(), bytes.size()));
    pointers_.push_back(bytes.data());
  }

  std::int64_t add_offsets(std::int64_t slots) {
    std::vector<char>& bytes = buffers_.emplace_back(static_cast<std::size_t>(slots + 1) * 4);
    std::uint32_t end = 0;
    for (std::size_t at = 4; at < bytes.size(); at += 4) {
      end += take_number(input_) % 5;
      std::memcpy(&bytes[at], &end, 4);
    }
    pointers_.push_back(bytes.data());
    return end;
  }

  std::string_view& input_;
  std::deque<std::vector<char>> buffers_;
  std::vector<const void*> pointers_;
  std::unique_ptr<column> child_;
  ArrowSchema* child_schema_ = nullptr;
  ArrowArray* child_array_ = nullptr;
};

format::table_column target_for(std::uint32_t choice) {
  using format::type_shape;
  using kind = types::type_tree::kind;
  constexpr std::array scalars{oids::boolean,   oids::int2,        oids::int8,     oids::oid_type,
                               oids::float4,    oids::float8,      oids::numeric,  oids::text,
                               oids::bytea,     oids::uuid,        oids::date,     oids::time,
                               oids::timestamp, oids::timestamptz, oids::interval, oids::json};
  const oid type = scalars[choice % scalars.size()];
  format::table_column target{.shape = {type == oids::json ? type_shape::json : type_shape::scalar},
                              .tree = {.declared = type, .scalar = type}};
  target.shape.name = "m";
  const std::size_t around = choice / scalars.size() % 4;
  if (around < 2) return target;
  return {.shape = {around == 2 ? type_shape::array : type_shape::composite, ',', {target.shape}},
          .tree = {.shape = around == 2 ? kind::array : kind::composite, .parts = {target.tree}}};
}

// Without the lengths, and the last groups if they are zero, which the server drops too.
std::string_view significant_part(std::string_view numeric_field) {
  constexpr std::string_view zero_group{"\0\0", 2};
  numeric_field.remove_prefix(4 + 2);
  while (numeric_field.size() > 6 && numeric_field.ends_with(zero_group))
    numeric_field.remove_suffix(2);
  return numeric_field;
}

void check_value(const arrow::value_plan& plan, const arrow::source_value& value,
                 const types::type_tree& type) {
  std::string binary;
  std::string text;
  std::string from_text;
  bool is_binary = false;
  try {
    types::string_tail out{binary};
    is_binary = plan.append_binary(value, out);
  } catch (const value_error&) {
    return;
  }
  if (!is_binary) return;
  plan.append_text(value, text);
  std::string_view field = binary;
  require(take_number(field, 4) == binary.size() - 4, "a value's length is right");
  const std::size_t size = text.size();
  {
    types::string_tail out{from_text};
    if (!types::conversion{type, {}}.append_field(
            {text.append(format::field_padding, '\0').data(), size}, out))
      return;
  }
  if (type.scalar == oids::numeric && significant_part(from_text) == significant_part(binary))
    return;
  // A NaN's payload has no text, and an array's flag for NULLs may differ.
  require(!type.parts.empty() || text.starts_with("NaN") || from_text == binary,
          "a value's text and its binary form agree");
}

void check_column(std::string_view input) {
  const format::table_column target = target_for(take_number(input));
  const column source{input, 3, 0};
  const arrow::source_type type = arrow::read_type(source.schema);
  check_array(type, source.array);
  require(!sql_type_for(type).empty(), "each type has one in SQL");
  const input_options options;
  arrow::owned_plan plan;
  try {
    plan = arrow::make_plan(type, {target.tree, target.shape, options});
  } catch (const type_error&) {
    return;
  }
  for (std::int64_t row = 0; row < source.array.length; ++row) {
    try {
      const arrow::source_value value{type, source.array, row};
      std::string json;
      print_json(value, json);
    } catch (const value_error&) {
      continue;
    }
    const arrow::source_value value{type, source.array, row};
    if (!value.is_null()) check_value(*plan, value, target.tree);
  }
}

}  // namespace
}  // namespace pgflume::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  pgflume::fuzz::check_column(pgflume::fuzz::as_text(data, size));
  return 0;
}
