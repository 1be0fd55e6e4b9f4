#include <algorithm>

#include <pgflume/detail/oids.hpp>
#include <pgflume/error.hpp>

#include "format/arrow/batch_builder.hpp"
#include "format/json_text.hpp"
#include "fuzz/fuzz.hpp"
#include "fuzz/sample.hpp"

namespace pgflume::fuzz {
namespace {

namespace arrow = format::arrow;

// What a consumer relies on without looking.
void check_array(const ArrowArray& array, const ArrowSchema& schema) {
  require(array.n_children == schema.n_children, "an array has its schema's children");
  const auto* validity = static_cast<const unsigned char*>(array.buffers[0]);
  std::int64_t nulls = 0;
  for (std::int64_t at = 0; validity != nullptr && at < array.length; ++at) {
    nulls += (validity[at / 8] >> (at % 8) & 1) ^ 1;
  }
  require(nulls == array.null_count, "the bitmap has as many NULLs as are declared");
  for (std::int64_t at = 0; at < array.n_children; ++at) {
    check_array(*array.children[at], *schema.children[at]);
  }

  const std::string_view type = schema.format;
  if (type != "u" && type != "z" && type != "+l") return;
  const auto* offsets = static_cast<const std::int32_t*>(array.buffers[1]);
  require(offsets[0] == 0 && std::is_sorted(offsets, offsets + array.length + 1), "offsets rise");
  require(type != "+l" || offsets[array.length] == array.children[0]->length,
          "lists hold all their elements");
  for (std::int64_t at = 0; type == "u" && at < array.length; ++at) {
    const char* text = static_cast<const char*>(array.buffers[2]);
    require(format::find_invalid_utf8({text + offsets[at], text + offsets[at + 1]}) ==
                std::string_view::npos,
            "text is UTF-8");
  }
}

arrow_options options_for(const sample& value, oid type) {
  arrow_options options;
  if ((value.choice & 1) != 0) options.intervals = arrow_interval::parts;
  if (type == detail::oids::numeric && (value.choice & 2) != 0) {
    const int precision = static_cast<int>(value.choice % 76) + 1;
    const auto cast = (value.choice & 1) != 0 ? arrow_cast_type::decimal : arrow_cast_type::float64;
    options.casts = {{"c", cast, precision, precision / 3}};
  }
  return options;
}

}  // namespace

void check_arrow(const sample& value) {
  const oid element = detail::oids::element_of(value.type);
  const oid type = element != 0 ? element : value.type;
  // With this encoding the server vouches for no text.
  const std::vector<arrow::field> fields = arrow::choose_fields(
      {{"c", "t", type, value.modifier, element != 0}}, "SQL_ASCII", options_for(value, type));
  if (fields.front().wire != value.format) return;

  arrow::batch_builder builder{fields, (value.choice & 4) != 0 ? 1U : 4096U};
  arrow::owned_schema schema = arrow::make_schema(fields);
  const exact_copy rows{value.rows(), detail::row_padding};
  std::uint64_t taken = 0;
  std::int64_t delivered = 0;
  for (std::string_view rest = rows.view(); !rest.empty();) {
    try {
      builder.append(rest, taken);
    } catch (const value_error&) {
      return;
    }
    arrow::owned_array batch = builder.finish();
    check_array(*batch, *schema);
    delivered += (*batch).children[0]->length;
  }
  require(taken == 3 && delivered == 3, "each row is in one batch");
}

}  // namespace pgflume::fuzz
