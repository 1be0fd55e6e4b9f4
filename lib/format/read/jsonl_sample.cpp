#include "format/read/jsonl_sample.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include <pgflume/error.hpp>

#include "format/read/json_scanner.hpp"
#include "format/read/text_encoding.hpp"

namespace pgflume::format {
namespace {

constexpr std::string_view white_space = " \t\r\n";
constexpr std::size_t npos = std::string_view::npos;
// Well over the 1,600 columns that a table can have.
constexpr std::size_t most_keys = 8192;

// From the first byte that is no white space, and long enough to hold the end of its line.
std::string_view sampled_text(opened_input& input) {
  const std::size_t largest = std::max(sample_size, input.options.max_record_size + 2);
  for (std::size_t size = sample_size;; size = std::min(4 * size, largest)) {
    const std::string_view bytes = input.window->peek(size);
    const std::string_view text =
        bytes.substr(std::min(bytes.find_first_not_of(white_space), bytes.size()));
    if (!text.starts_with('{') || bytes.size() < size || size == largest) return text;
    // A CR at the very end may have its LF yet to come.
    if (text.find('\n') != npos || text.find('\r') < text.size() - 1) return text;
  }
}

char line_end_of(std::string_view text) {
  return text.find('\n') == npos && text.find('\r') != npos ? '\r' : '\n';
}

// Nothing unless the line is one object.
std::optional<std::vector<std::string>> keys_of(std::string_view line) {
  if (line.find('{') == npos) return std::nullopt;
  std::vector<std::string> keys;
  try {
    json_scanner json{line};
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

// One spelling for each column that the sample names, and the first object's unknown keys.
std::vector<std::string> sampled_keys(std::string_view text, const column_names& names) {
  const char line_end = line_end_of(text);
  std::set<std::string> seen;
  std::set<std::size_t> columns;
  std::vector<std::string> keys;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find(line_end));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const bool is_first = seen.empty();
    for (const std::string& key : keys_of(line).value_or(std::vector<std::string>{})) {
      if (!seen.insert(key).second) continue;
      const name_match found = names.match(key, "UTF8");
      const bool is_new = found.kind == name_match::column && columns.insert(found.index).second;
      if (is_new || is_first) keys.push_back(key);
    }
  }
  return keys;
}

void check_is_no_document(std::string_view text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  if (!line.starts_with('[') && line.substr(0, line.find_last_not_of(white_space) + 1) != "{") {
    return;
  }
  throw usage_error{"the file starts with " + shown(line) +
                    ", but JSON Lines has one whole object on each line: convert it, as with jq " +
                    (line.starts_with('[') ? "-c '.[]'" : "-c .")};
}

}  // namespace

char jsonl_line_end(opened_input& input) { return line_end_of(sampled_text(input)); }

bool starts_like_jsonl(opened_input& input) {
  const std::string_view text = sampled_text(input);
  const auto keys = keys_of(text.substr(0, text.find(line_end_of(text))));
  if (!keys) return false;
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
    throw usage_error{
        "line 1 could be JSON Lines or COPY text: give `input.format = jsonl` or `input.format = "
        "text`"};
  }
  if (expected.size() != 1) return true;
  const bool names_a_column = std::any_of(keys->begin(), keys->end(), [&](const std::string& key) {
    return names.match(key, "UTF8").kind == name_match::column;
  });
  if (!names_a_column) return false;
  const table_column& only = input.table[names.column_for(expected.front(), "`input.columns`")];
  if (only.shape.kind != type_shape::json && only.category != 'S') return true;
  throw usage_error{"each line could be a record of JSON Lines, or the value of the column " +
                    shown(only.name) + ": give `input.format = jsonl` or `input.format = text`"};
}

std::vector<table_column> jsonl_columns(opened_input& input, const column_names& names) {
  const std::string_view text = sampled_text(input);
  check_is_no_document(text);
  const std::vector<std::string> keys = sampled_keys(text, names);
  if (!input.options.columns.empty() || keys.empty()) return names.bind_by_position(0).columns;
  return names.bind(keys, "UTF8").columns;
}

}  // namespace pgflume::format
