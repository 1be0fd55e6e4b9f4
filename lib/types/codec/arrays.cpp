#include <algorithm>

#include <pgflume/detail/array_decoder.hpp>
#include <pgflume/detail/array_encoder.hpp>

#include "types/codec/array_text.hpp"

// A binary array is 32-bit words: the number of dimensions, a flag for NULLs, the element type, and
// each dimension's extent and lower bound. Then come the elements, each after its length.
namespace pgflume::detail {
namespace {

void require(bool condition) {
  if (!condition) throw value_error{"the binary array is malformed"};
}

std::int32_t take_word(std::string_view& bytes) {
  require(bytes.size() >= sizeof(std::int32_t));
  const auto word = load_big_endian<std::int32_t>(bytes.data());
  bytes.remove_prefix(sizeof word);
  return word;
}

void check_elements(std::string_view bytes, std::size_t count) {
  for (; count != 0; --count) {
    const std::int32_t length = take_word(bytes);
    if (length == -1) continue;
    require(length >= 0 && static_cast<std::size_t>(length) <= bytes.size());
    bytes.remove_prefix(static_cast<std::size_t>(length));
  }
  require(bytes.empty());
}

}  // namespace

void refuse_lower_bound() {
  throw value_error{
      "the array's lower bound is not 1, which a vector would lose: select a slice such as "
      "a[:] to renumber it"};
}

array_elements::array_elements(std::string_view bytes, const value_source& array,
                               std::size_t dimensions)
    : source_{presumed_element_of(array.type), array.format, array.origin} {
  std::size_t found = 0;
  if (array.format == wire_format::binary) {
    found = open_binary(bytes);
  } else {
    found = unquote_array(bytes, source_, extents_, unquoted_);
    next_ = unquoted_.data();
  }
  if (found != 0 && found != dimensions) {
    throw value_error{"the array has " + std::to_string(found) +
                      (found == 1 ? " dimension" : " dimensions") + ", and the C++ type has " +
                      std::to_string(dimensions)};
  }
}

std::size_t array_elements::open_binary(std::string_view bytes) {
  const auto dimensions = static_cast<std::size_t>(take_word(bytes));
  require(dimensions <= max_array_dimensions);
  take_word(bytes);
  const auto element = static_cast<oid>(take_word(bytes));
  require(element == source_.type || source_.type >= oids::first_user_oid);
  source_.type = element;

  std::size_t count = dimensions == 0 ? 0 : 1;
  for (std::size_t dimension = 0; dimension < dimensions; ++dimension) {
    const std::int32_t extent = take_word(bytes);
    require(extent > 0 && static_cast<std::size_t>(extent) <= bytes.size() / count);
    extents_[dimension] = static_cast<std::size_t>(extent);
    count *= extents_[dimension];
    if (take_word(bytes) != 1) refuse_lower_bound();
  }
  check_elements(bytes, count);
  next_ = bytes.data();
  return dimensions;
}

void append_array_header(oid element, const array_extents& extents, std::string& out) {
  const auto* const end = std::find(extents.begin(), extents.end(), std::size_t{0});
  append_network_order(static_cast<std::int32_t>(end - extents.begin()), out);
  append_network_order(std::int32_t{0}, out);  // The server finds the NULLs by itself.
  append_network_order(element, out);
  std::for_each(extents.begin(), end, [&out](std::size_t extent) {
    append_network_order(static_cast<std::int32_t>(extent), out);
    append_network_order(std::int32_t{1}, out);
  });
}

}  // namespace pgflume::detail
