#include <algorithm>

#include <pgflume/detail/array_decoder.hpp>
#include <pgflume/detail/array_encoder.hpp>

#include "base/ascii.hpp"
#include "base/encodings.hpp"
#include "types/codec/user_types.hpp"
#include "types/containers/binary_parts.hpp"

// A binary array is 32-bit words: the number of dimensions, a flag for NULLs, the element type, and
// each dimension's extent and lower bound. Then come the elements, each after its length.
namespace pgflume::detail {
namespace {

void require(bool condition) {
  if (!condition) throw value_error{"the binary array is malformed"};
}

[[noreturn]] void refuse_lower_bound() {
  throw value_error{
      "the array's lower bound is not 1, which a vector would lose: select a slice such as "
      "a[:] to renumber it"};
}

// Only the catalog knows a user-defined array's delimiter. These are what a comma leaves of those
// in use: a semicolon for domains over box, and a colon between PostGIS's hexadecimal values.
bool suggests_another_delimiter(std::string_view unquoted) {
  constexpr std::size_t shortest_geometry = 18;
  const std::size_t colon = unquoted.find(':');
  const bool hexadecimal_before_colon = colon != unquoted.npos && colon >= shortest_geometry &&
                                        unquoted.find_first_not_of("0123456789ABCDEF") == colon;
  return hexadecimal_before_colon || unquoted.starts_with("NULL:") ||
         unquoted.starts_with("NULL;") ||
         (unquoted.starts_with('(') && unquoted.find(')') == unquoted.npos);
}

// Reads an array as the server prints it, and appends each element to `out` after its length.
class array_parser {
 public:
  array_parser(std::string_view text, const value_source& element, array_extents& extents,
               std::string& out)
      : rest_(text),
        extents_(extents),
        out_(out),
        pairing_(pairing_of(element.origin->encoding())),
        delimiter_(element.type == oids::box ? ';' : ','),
        delimiter_is_known_(element.type < oids::first_user_oid) {}

  // Fills in the extents, and gives the number of dimensions, which is 0 for an empty array.
  std::size_t parse() {
    if (rest_ == "{}") return 0;
    if (rest_.starts_with('[') && rest_.find("]={") != rest_.npos) refuse_lower_bound();
    dimensions_ = rest_.find_first_not_of('{');
    require(dimensions_ >= 1 && dimensions_ <= max_array_dimensions);
    parse_dimension(0);
    require(rest_.empty());
    return dimensions_;
  }

 private:
  static void require(bool condition) {
    if (!condition) throw value_error{"the text is no array"};
  }

  bool skip(char wanted) noexcept { return ascii::take(rest_, wanted); }

  // In some client encodings, the second byte of a character may look like a brace or a backslash.
  void copy_character() {
    require(!rest_.empty());
    const std::size_t size = starts_pair(pairing_, rest_.front()) ? 2 : 1;
    require(rest_.size() >= size);
    out_ += rest_.substr(0, size);
    rest_.remove_prefix(size);
  }

  void parse_dimension(std::size_t dimension) {
    require(skip('{'));
    std::size_t count = 0;
    do {
      dimension + 1 < dimensions_ ? parse_dimension(dimension + 1) : parse_element();
      ++count;
    } while (skip(delimiter_));
    require(skip('}') && (extents_[dimension] == 0 || extents_[dimension] == count));
    extents_[dimension] = count;
  }

  void parse_element() {
    append_network_order(std::int32_t{-1}, out_);
    const std::size_t start = out_.size();
    if (skip('"')) {
      while (!skip('"')) {
        if (skip('\\')) require(rest_.starts_with('\\') || rest_.starts_with('"'));
        copy_character();
      }
    } else if (copy_unquoted() == "NULL") {
      return out_.resize(start);
    }
    store_big_endian(&out_[start - sizeof(std::int32_t)],
                     static_cast<std::int32_t>(out_.size() - start));
  }

  std::string_view copy_unquoted() {
    const std::size_t start = out_.size();
    do {
      require(!rest_.empty() && std::string_view{"{}\"\\"}.find(rest_.front()) == rest_.npos &&
              rest_.front() != delimiter_);
      copy_character();
    } while (!rest_.starts_with(delimiter_) && !rest_.starts_with('}'));

    const auto element = std::string_view{out_}.substr(start);
    if (!delimiter_is_known_ && suggests_another_delimiter(element)) {
      throw value_error{"the array's delimiter may not be a comma: cast it to text[] in the SQL"};
    }
    return element;
  }

  std::string_view rest_;
  array_extents& extents_;
  std::string& out_;
  pairing pairing_;
  char delimiter_;
  bool delimiter_is_known_;
  std::size_t dimensions_ = 0;
};

}  // namespace

array_elements::array_elements(std::string_view bytes, const value_source& array,
                               std::size_t dimensions)
    : source_(parts_of(array, container::array)) {
  std::size_t found = 0;
  if (array.format == wire_format::binary) {
    found = open_binary(bytes);
  } else {
    found = array_parser{bytes, source_, extents_, unquoted_}.parse();
    next_ = unquoted_.data();
  }
  if (found != 0 && found != dimensions) {
    throw value_error{"the array has " + std::to_string(found) +
                      (found == 1 ? " dimension" : " dimensions") + ", and the C++ type has " +
                      std::to_string(dimensions)};
  }
}

std::size_t array_elements::open_binary(std::string_view bytes) {
  types::binary_parts in{bytes};
  const auto take_word = [&in] {
    std::int32_t word = 0;
    require(in.take(word));
    return word;
  };
  const auto dimensions = static_cast<std::size_t>(take_word());
  require(dimensions <= max_array_dimensions);
  take_word();
  const auto element = plain_type(static_cast<oid>(take_word()), source_);
  require(element == source_.type || source_.type >= oids::first_user_oid);
  source_.type = element;

  std::size_t count = dimensions == 0 ? 0 : 1;
  for (std::size_t dimension = 0; dimension < dimensions; ++dimension) {
    const std::int32_t extent = take_word();
    require(extent > 0 && static_cast<std::size_t>(extent) <= in.rest.size() / count);
    extents_[dimension] = static_cast<std::size_t>(extent);
    count *= extents_[dimension];
    if (take_word() != 1) refuse_lower_bound();
  }
  next_ = in.rest.data();
  for (std::string_view field; count != 0; --count) require(in.take_field(field));
  require(in.rest.empty());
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

void close_quoted_element(std::string& out, std::size_t start) {
  const auto needs_escape = [](char byte) { return byte == '"' || byte == '\\'; };
  const auto element = std::string_view{out}.substr(start);
  auto missing =
      static_cast<std::size_t>(std::count_if(element.begin(), element.end(), needs_escape));
  std::size_t from = out.size();
  out.append(missing + 1, '"');
  while (missing != 0) {
    const char byte = out[--from];
    out[from + missing] = byte;
    if (needs_escape(byte)) out[from + --missing] = '\\';
  }
}

}  // namespace pgflume::detail
