#include "types/codec/array_text.hpp"

#include <algorithm>

#include <pgflume/detail/array_encoder.hpp>

namespace pgflume::detail {
namespace {

// In some client encodings, the second byte of a character may look like a brace or a backslash.
enum class second_bytes { never_ascii, after_any_high_byte, shift_jis };

second_bytes second_bytes_of(std::string_view encoding) {
  if (encoding == "SJIS" || encoding == "SHIFT_JIS_2004") return second_bytes::shift_jis;
  const bool ambiguous = encoding == "BIG5" || encoding == "GBK" || encoding == "UHC" ||
                         encoding == "GB18030" || encoding == "JOHAB";
  return ambiguous ? second_bytes::after_any_high_byte : second_bytes::never_ascii;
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

class array_parser {
 public:
  array_parser(std::string_view text, const value_source& element, array_extents& extents,
               std::string& out)
      : rest_(text),
        extents_(extents),
        out_(out),
        second_bytes_(second_bytes_of(element.origin->encoding())),
        delimiter_(element.type == oids::box ? ';' : ','),
        delimiter_is_known_(element.type < oids::first_user_oid) {}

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

  bool skip(char wanted) {
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  // GB18030's characters of four bytes pass as two pairs.
  void copy_character() {
    require(!rest_.empty());
    const auto first = static_cast<unsigned char>(rest_.front());
    const bool katakana = second_bytes_ == second_bytes::shift_jis && first >= 0xA1 && first < 0xE0;
    const bool pair = first > 0x7F && second_bytes_ != second_bytes::never_ascii && !katakana;
    const std::size_t size = pair ? 2 : 1;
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
  second_bytes second_bytes_;
  char delimiter_;
  bool delimiter_is_known_;
  std::size_t dimensions_ = 0;
};

}  // namespace

std::size_t unquote_array(std::string_view text, const value_source& element,
                          array_extents& extents, std::string& out) {
  return array_parser{text, element, extents, out}.parse();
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
