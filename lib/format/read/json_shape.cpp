#include "format/read/json_shape.hpp"

#include <algorithm>
#include <set>

#include <pgflume/error.hpp>

#include "base/ascii.hpp"
#include "base/remedy_text.hpp"
#include "format/read/column_names.hpp"
#include "format/read/json_scanner.hpp"
#include "format/read/text_encoding.hpp"

namespace pgflume::format {
namespace {

using framing = json_cutter::framing;

constexpr std::string_view white_space = " \t\r\n";
constexpr std::size_t npos = std::string_view::npos;
// Well over the 1,600 columns that a table can have.
constexpr std::size_t most_keys = 8192;

// The size of the value that the text starts with, by its brackets and quotes, or `npos`.
std::size_t size_of_value(std::string_view text) noexcept {
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    const bool is_closing = byte == '}' || byte == ']';
    if (depth == 0 && (is_closing || byte == ',' || ascii::is_space(byte))) return at;
    if (byte == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
    } else if (byte == '{' || byte == '[') {
      ++depth;
    } else if (is_closing && --depth == 0) {
      return at + 1;
    }
  }
  return npos;
}

// From the first byte that is no white space, and long enough to hold the first record.
std::string_view sampled_text(opened_input& input) {
  const std::size_t largest = std::max(sample_size, input.options.max_record_size + 2);
  for (std::size_t size = sample_size;; size = std::min(4 * size, largest)) {
    const std::string_view bytes = input.window->peek(size);
    const std::string_view text =
        bytes.substr(std::min(bytes.find_first_not_of(white_space), bytes.size()));
    const std::size_t opening = text.find_first_not_of("[ \t\r\n");
    if (opening == npos || text[opening] != '{' || bytes.size() < size || size == largest)
      return text;
    if (size_of_value(text.substr(opening)) == npos) continue;
    // A CR at the very end may have its LF yet to come.
    if (opening != 0 || text.find('\n') != npos || text.find('\r') < text.size() - 1) return text;
  }
}

// LF, or CR in a file that has no other, but for an LF that was added at its end.
char line_end_of(std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(text.ends_with("\r\n") ? 2 : 1);
  return text.find('\n') == npos && text.find('\r') != npos ? '\r' : '\n';
}

bool has_one_json_column(const opened_input& input) {
  return !input.purpose.makes_table && column_names{input}.only_json_column() != nullptr;
}

framing framing_of(const opened_input& input, std::string_view text) {
  const std::string_view line = text.substr(0, text.find(line_end_of(text)));
  const bool ends_in_line = size_of_value(line) != npos;
  if (text.starts_with('[')) {
    // An array may also be the first of the documents for such a table.
    const bool is_document = ends_in_line && !input.is_named_json && has_one_json_column(input);
    return is_document ? framing::lines : framing::array;
  }
  // A damaged first line must not change how the others are read.
  const bool spans_lines = text.starts_with('{') && !ends_in_line &&
                           keys_of(text.substr(0, size_of_value(text))).has_value();
  return spans_lines ? framing::sequence : framing::lines;
}

}  // namespace

bool json_cutter::take_mark(char mark) {
  const auto refuse = [&](const std::string& expected) {
    throw json_fault{"the JSON needs " + expected + ", but has " + shown({&mark, 1})};
  };
  if (at_ == place::after_array) refuse("to end after its array");
  if (at_ == place::before_array) {
    at_ = place::first_element;
  } else if (mark == ']' && at_ != place::element) {
    at_ = place::after_array;
  } else if (at_ == place::after_element) {
    if (mark != ',') refuse("',' or ']'");
    at_ = place::element;
  } else {
    return false;
  }
  return true;
}

std::optional<json_cutter::piece> json_cutter::next(std::string_view rest, bool is_last) {
  if (kind_ == framing::lines) {
    const std::size_t end = rest.find(line_end_);
    if (end == npos && !is_last) return std::nullopt;
    const std::string_view raw = rest.substr(0, std::min(end, rest.size()) + 1);
    return piece{raw.substr(0, raw.find_last_not_of(white_space) + 1), raw};
  }
  const std::size_t spaces = rest.find_first_not_of(white_space);
  if (spaces != 0) return piece{{}, rest.substr(0, spaces)};
  if (kind_ == framing::array && take_mark(rest.front())) return piece{{}, rest.substr(0, 1)};
  const std::size_t size = size_of_value(rest);
  if (size == 0) throw json_fault{"the JSON needs a value, but has " + shown(rest.substr(0, 1))};
  if (size == npos && !is_last) return std::nullopt;
  if (size == npos)
    throw json_fault{"the JSON is cut short, or a bracket or a quote is never closed"};
  at_ = place::after_element;
  return piece{rest.substr(0, size), rest.substr(0, size)};
}

void json_cutter::finish() const {
  if (kind_ != framing::array || at_ == place::after_array) return;
  throw json_fault{"the JSON is cut short: its array is never closed"};
}

std::size_t json_cutter::lines_in(std::string_view raw) const noexcept {
  return kind_ == framing::lines ? 1 : static_cast<std::size_t>(std::ranges::count(raw, line_end_));
}

std::optional<std::vector<std::string>> keys_of(std::string_view text) {
  if (text.find('{') == npos) return std::nullopt;
  std::vector<std::string> keys;
  try {
    json_scanner json{text};
    json.read_object([&](std::string_view key) {
      if (keys.size() < most_keys) keys.emplace_back(key);
      json.read_raw();
    });
    json.expect_end();
  } catch (const json_fault&) {
    return std::nullopt;
  }
  return keys;
}

json_shape find_json_shape(opened_input& input) {
  std::string_view text = sampled_text(input);
  json_shape shape{{framing_of(input, text), line_end_of(text)}};
  json_cutter cutter = shape.cutter;
  std::set<std::string> seen;
  try {
    while (!text.empty()) {
      const json_cutter::piece piece = *cutter.next(text, true);
      text.remove_prefix(piece.raw.size());
      for (std::string& key : keys_of(piece.text).value_or(std::vector<std::string>{})) {
        if (seen.insert(key).second) shape.keys.push_back(std::move(key));
      }
      if (shape.first_keys == 0) shape.first_keys = shape.keys.size();
    }
  } catch (const json_fault&) {  // The sample may end anywhere, and the reader reports the rest.
  }
  return shape;
}

bool starts_like_json(opened_input& input) {
  const std::string_view text = sampled_text(input);
  if (!text.starts_with('{') && !text.starts_with('[')) return false;
  const std::string line{text.substr(0, text.find(line_end_of(text)))};
  const bool is_in_lines = text.starts_with('{') && framing_of(input, text) == framing::lines;
  const std::string_view first =
      text.substr(std::min(text.find_first_not_of("[ \t\r\n"), text.size()));
  const auto keys = keys_of(is_in_lines ? line : first.substr(0, size_of_value(first)));
  if (!keys || (!is_in_lines && line.find('\t') != npos)) return false;
  if (input.purpose.makes_table) return true;
  const column_names names{input};
  const std::vector<std::string> expected = names.names_by_position(0);
  // COPY text whose other fields are empty would pass for white space around an object.
  const std::string_view start = input.window->peek(sample_size);
  std::string around{start.substr(0, start.find('\n'))};
  if (const std::size_t opening = around.find('{'); opening != npos) {
    around.erase(opening, around.rfind('}') - opening);
  }
  const auto fields = static_cast<std::size_t>(std::ranges::count(around, '\t')) + 1;
  if (expected.size() > 1 && fields == expected.size()) {
    throw usage_error{"line 1 could be JSON Lines or COPY text: give " +
                      remedy_choice("input.format", "jsonl", "text")};
  }
  if (expected.size() != 1) return true;
  const bool names_a_column = std::any_of(keys->begin(), keys->end(), [&](const std::string& key) {
    return names.column_of(key, "UTF8") != nullptr;
  });
  if (!names_a_column) return false;
  const table_column& only =
      input.table[names.column_for(expected.front(), remedy_text("input.columns"))];
  if (only.shape.kind != type_shape::json && only.category != 'S') return true;
  throw usage_error{"each line could be a record of JSON Lines, or the value of the column " +
                    shown(only.name) + ": give " + remedy_choice("input.format", "jsonl", "text")};
}

}  // namespace pgflume::format
