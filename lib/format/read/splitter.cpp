// Cuts text and CSV into records and fields, and marks their bytes where vectors cannot.
#include "format/read/splitter.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/encodings.hpp"
#include "types/codec/hex.hpp"

namespace pgflume::format {
namespace {

cell made_cell(const char* start, const char* end) noexcept {
  return {{start, static_cast<std::uint32_t>(end - start), false}, false};
}

cell bare_cell(const char* start, std::size_t size, std::string_view null) noexcept {
  const bool is_null =
      size == null.size() &&
      (size == 0 || (*start == null[0] && std::memcmp(start, null.data(), size) == 0));
  if (is_null) [[unlikely]] {
    return {{start, 0, true}, true};
  }
  return {{start, static_cast<std::uint32_t>(size), false}, true};
}

int digit_value(char byte, int base) noexcept {
  const int value = detail::hex::digit_values[static_cast<unsigned char>(byte)];
  return value < base ? value : -1;
}

// CSV may mix LF and CRLF, but among those a lone CR could as well be part of a value.
bool may_mix_endings(const dialect& syntax, bool involves_cr, bool is_blank_line) noexcept {
  if (involves_cr) return syntax.is_csv && is_blank_line;
  return syntax.is_csv || syntax.allows_mixed_endings;
}

// No later byte is below '0', so a broken character never hides a comma or a line's end.
std::size_t step_under(pairing rule, const char* at) noexcept {
  return starts_pair(rule, at[0]) && static_cast<unsigned char>(at[1]) >= '0' ? 2 : 1;
}

template <pairing Rule>
void mark_bytes(std::string_view text, special_bytes special, std::uint64_t* words) noexcept {
  std::fill_n(words, text.size() / 64 + 1, 0);
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if (starts_pair(Rule, byte)) {
      at += step_under(Rule, &text[at]) - 1;
    } else if (byte == special[0] || byte == special[1] || byte == special[2] || byte == '\n' ||
               byte == '\r') {
      words[at / 64] |= std::uint64_t{1} << at % 64;
    }
  }
}

}  // namespace

splitter::splitter(dialect syntax, std::string_view encoding, std::size_t kept_cells)
    // The last cell takes all the fields that are not kept.
    : syntax_(std::move(syntax)), marker_(fastest_marker(encoding)), cells_(kept_cells + 1) {}

void splitter::start(std::string_view text, bool is_last, char* scratch) {
  text_ = text.data();
  size_ = text.size();
  is_last_ = is_last;
  scratch_ = scratch;
  used_ = 0;
  words_.resize(size_ / 64 + 1);
  marker_(text, {syntax_.delimiter, syntax_.quote, syntax_.escape}, words_.data());
  words_.back() |= std::uint64_t{1} << size_ % 64;  // Every search stops at the end.
  marks_ = mark_cursor{words_.data()};
}

bool splitter::next_record() {
  if (used_ == size_) return false;
  record_ = {};
  // Local copies stay in registers.
  mark_cursor marks = marks_;
  const char* const text = text_;
  const char delimiter = syntax_.delimiter;
  const std::string_view null = syntax_.null;
  cell* const cells = cells_.data();
  const std::size_t kept = cells_.size() - 1;
  for (std::size_t start = used_, index = 0;; ++index) {
    cell& value = cells[std::min(index, kept)];
    std::size_t end = marks.next();
    if (text[end] == delimiter || text[end] == '\n') [[likely]] {
      value = bare_cell(text + start, end - start, null);
    } else {
      marks_ = marks;
      record_.size = index;
      end = syntax_.is_csv ? read_csv(start, end, value) : read_text(start, end, value);
      marks = marks_;
    }
    if (text[end] != delimiter) {
      marks_ = marks;
      record_.size = index + 1;
      return end_record(end);
    }
    start = end + 1;
  }
}

bool splitter::next_long_delimited() {
  if (used_ == size_) return false;
  record_ = {};
  for (std::size_t start = used_;;) {
    cell& value = cells_[std::min(record_.size, cells_.size() - 1)];
    const std::size_t end = read_csv(start, next_mark_from(start), value);
    ++record_.size;
    const std::size_t size = delimiter_size(end);
    if (size == 0) return end_record(end);
    start = end + size;
    record_.has_tight_delimiter |=
        size < syntax_.long_delimiter.size() && !ends_field(start) && text_[start] != syntax_.quote;
  }
}

std::size_t splitter::delimiter_size(std::size_t at) const noexcept {
  if (text_[at] != syntax_.delimiter) return 0;
  std::string_view whole = syntax_.long_delimiter;
  if (whole.empty()) return 1;
  const std::string_view rest{text_ + at, size_ - at};
  if (!rest.starts_with(whole) && whole.ends_with(' ')) whole.remove_suffix(1);
  return rest.starts_with(whole) ? whole.size() : 0;
}

std::size_t splitter::next_mark_from(std::size_t place) noexcept {
  std::size_t at = marks_.next();
  while (at < place) at = marks_.next();
  return at;
}

bool splitter::ends_field(std::size_t at) const noexcept {
  if (delimiter_size(at) != 0 || text_[at] == '\n' || at == size_) return true;
  return text_[at] == '\r' && (text_[at + 1] == '\n' || at + 1 == size_ ||
                               ending_ == line_ending::unknown || ending_ == line_ending::cr);
}

bool splitter::end_record(std::size_t at) noexcept {
  line_ending found = at == size_ ? ending_ : line_ending::lf;
  std::size_t end = std::min(at + 1, size_);
  if (text_[at] != '\n') {
    if (end == size_ && !is_last_) return false;
    if (text_[at] == '\r') found = text_[end] == '\n' ? line_ending::crlf : line_ending::cr;
    if (text_[at] == '\r' && found == line_ending::crlf) end = marks_.next() + 1;
  }
  if (ending_ == line_ending::unknown) ending_ = found;
  if (found != ending_) [[unlikely]] {
    // An editor or a shell adds its own line ending to the end of a file whose lines end in CR.
    const bool may_be_added = ending_ == line_ending::cr && end == size_;
    if (may_be_added && !is_last_) return false;
    const bool involves_cr = found == line_ending::cr || ending_ == line_ending::cr;
    if (!may_be_added && !may_mix_endings(syntax_, involves_cr, at == used_))
      report(flaw::other_line_ending);
  }
  record_.raw = {text_ + used_, end - used_};
  used_ = end;
  return true;
}

std::size_t splitter::read_csv(std::size_t start, std::size_t at, cell& value) noexcept {
  const bool is_quoted = at == start && text_[at] == syntax_.quote;
  if (is_quoted) {
    const std::uint64_t lines = record_.lines;
    const std::size_t closing = read_quoted(start + 1, value);
    if (closing == size_) {
      record_.first_flaw = flaw::unclosed_quote;
      return size_;
    }
    at = marks_.next();
    if (at == closing + 1 && ends_field(at)) return at;
    const std::string_view within{text_ + start, closing - start};
    record_.has_bare_quote = true;
    if (!syntax_.allows_bare_quotes || within.find(syntax_.delimiter) != within.npos) {
      report(flaw::text_after_quote);
    }
    if (record_.lines != lines) record_.first_flaw = flaw::runaway_quote;
  }
  if (syntax_.has_backslash_escapes) return read_text(start, at, value);
  for (; !ends_field(at); at = marks_.next()) {
    if (text_[at] == syntax_.quote) {
      record_.has_bare_quote = true;
      if (!syntax_.allows_bare_quotes) report(flaw::stray_quote);
    }
    if (text_[at] == '\r') report(flaw::stray_return);
  }
  value = bare_cell(text_ + start, at - start, syntax_.null);
  return at;
}

// Returns the place of the closing quote.
std::size_t splitter::read_quoted(std::size_t start, cell& value) noexcept {
  const char* const made = scratch_;
  std::size_t from = start;
  std::size_t at = marks_.next();
  const char doubling = syntax_.has_backslash_escapes ? syntax_.quote : syntax_.escape;
  for (; at != size_; at = next_mark_from(from)) {
    const char byte = text_[at];
    const char later = text_[at + 1];
    if (byte == doubling && (later == syntax_.quote || later == doubling)) {
      keep(from, at);
      from = marks_.next();
      record_.has_doubled_quote = true;
    } else if (byte == '\\' && syntax_.has_backslash_escapes) {
      keep(from, at);
      from = read_mysql_escape(at + 1);
    } else if (byte == syntax_.quote) {
      break;
    } else if (byte == '\n' || (byte == '\r' && later != '\n' && ending_ == line_ending::cr)) {
      ++record_.lines;
    }
  }
  if (from != start) keep(from, at);
  value = from == start ? made_cell(text_ + start, text_ + at) : made_cell(made, scratch_);
  return at;
}

std::size_t splitter::read_text(std::size_t start, std::size_t at, cell& value) noexcept {
  const char* const made = scratch_;
  std::size_t from = start;
  bool has_foreign_escape = false;
  while (!ends_field(at)) {
    if (text_[at] == '\\') {
      has_foreign_escape |= !is_copy_escape(text_[at + 1], syntax_.delimiter);
      keep(from, at);
      from = syntax_.is_csv ? read_mysql_escape(at + 1) : read_escape(at + 1);
    } else if (text_[at] == '\r') {
      report(flaw::stray_return);
    } else if (text_[at] == syntax_.quote) {
      report(flaw::stray_quote);
    }
    at = next_mark_from(from);
  }
  // NULL is matched as it is written.
  value = bare_cell(text_ + start, at - start, syntax_.null);
  if (from != start && !value.is_null) {
    record_.has_foreign_escape |= has_foreign_escape;
    keep(from, at);
    value = made_cell(made, scratch_);
  }
  return at;
}

// Takes the place after a backslash, and returns the place after the escape.
std::size_t splitter::read_escape(std::size_t at) noexcept {
  if (at == size_) {
    report(flaw::lone_backslash);
    return at;
  }
  const char letter = text_[at];
  const bool is_hex = letter == 'x' && digit_value(text_[at + 1], 16) >= 0;
  if (is_hex || digit_value(letter, 8) >= 0) {
    const int base = is_hex ? 16 : 8;
    const std::size_t stop = at + 3;
    int number = 0;
    for (at += is_hex ? 1 : 0; at != stop && digit_value(text_[at], base) >= 0; ++at) {
      number = (number * base + digit_value(text_[at], base)) & 0xff;
    }
    record_.has_odd_escape |= number == 0 || number > 127;
    *scratch_++ = static_cast<char>(number);
    return at;
  }
  if (letter == '.') report(flaw::end_marker);
  if (letter == '\n') ++record_.lines;
  const std::size_t control = std::string_view{"btnvfr"}.find(letter);
  *scratch_++ = control == std::string_view::npos ? letter : static_cast<char>('\b' + control);
  return at + 1;
}

std::size_t splitter::read_mysql_escape(std::size_t at) noexcept {
  if (at == size_) return read_escape(at);
  const char letter = text_[at];
  record_.has_odd_escape |= letter == '0';
  if (letter == '\n') ++record_.lines;
  const std::size_t control = std::string_view{"0bnrtZ"}.find(letter);
  *scratch_++ = control == std::string_view::npos ? letter : "\0\b\n\r\t\x1a"[control];
  return at + 1;
}

void splitter::keep(std::size_t start, std::size_t end) noexcept {
  scratch_ = std::copy(text_ + start, text_ + end, scratch_);
}

void splitter::report(flaw found) noexcept {
  if (record_.first_flaw != flaw::none) return;
  record_.first_flaw = found;
  record_.flawed_cell = record_.size;
}

byte_marker scalar_marker(std::string_view encoding) noexcept {
  using enum pairing;
  const pairing rule = pairing_of(encoding);
  if (rule == none) return mark_bytes<none>;
  return rule == shift_jis ? mark_bytes<shift_jis> : mark_bytes<any_high_byte>;
}

std::size_t character_step(std::string_view encoding, const char* at) noexcept {
  return (*at & 0x80) == 0 ? 1 : step_under(pairing_of(encoding), at);
}

byte_marker fastest_marker(std::string_view encoding) noexcept {
  return is_ascii_safe(encoding) ? vector_marker() : scalar_marker(encoding);
}

}  // namespace pgflume::format
