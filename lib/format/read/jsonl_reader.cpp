#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include <pgflume/error.hpp>

#include "format/read/block_reader.hpp"
#include "format/read/column_names.hpp"
#include "format/read/json_values.hpp"
#include "format/read/text_encoding.hpp"

namespace pgflume::format {
namespace {

constexpr std::size_t left_out = SIZE_MAX;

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

// LF, or CR in a file that has no other.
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

// The `columns` option, or else the columns that the first objects have keys for.
std::vector<table_column> jsonl_columns(opened_input& input, const column_names& names) {
  const std::string_view text = sampled_text(input);
  check_is_no_document(text);
  const std::vector<std::string> keys = sampled_keys(text, names);
  if (!input.options.columns.empty() || keys.empty()) return names.bind_by_position(0).columns;
  return names.bind(keys, "UTF8").columns;
}

// Finds each key's place among the loaded columns.
class key_places {
 public:
  key_places(const opened_input& input, const column_names& names,
             const std::vector<table_column>& loaded)
      : input_(input), names_(names), loaded_(loaded) {}

  // `position` counts the object's keys. Most objects have the keys of the one before, in order.
  std::size_t find(std::string_view key, std::size_t position) {
    if (position < recent_.size() && recent_[position].first == key) {
      return recent_[position].second;
    }
    const auto known = known_.find(key);
    const std::size_t place = known != known_.end() ? known->second : look_up(key);
    if (key.size() > longest_kept) return place;
    if (known == known_.end() && known_.size() < most_kept) known_.emplace(key, place);
    if (position < recent_.size()) {
      recent_[position] = {std::string{key}, place};
    } else if (position < most_kept) {
      recent_.emplace_back(key, place);
    }
    return place;
  }

 private:
  static constexpr std::size_t most_kept = 4096;
  static constexpr std::size_t longest_kept = 256;

  std::size_t look_up(std::string_view key) const {
    const name_match found = names_.match(key, "UTF8");
    if (found.kind == name_match::omitted) return left_out;
    if (found.kind != name_match::column) throw json_fault{names_.fault_of(key, found)};
    const table_column& column = input_.table[found.index];
    if (column.is_generated) return left_out;
    const auto loaded = std::ranges::find(loaded_, column.name, &table_column::name);
    if (loaded != loaded_.end()) return static_cast<std::size_t>(loaded - loaded_.begin());
    throw json_fault{"the key " + shown(key) +
                     " is for a column that is not being loaded: list every column in "
                     "`input.columns`, or leave it out with `input.omitted`"};
  }

  const opened_input& input_;
  const column_names& names_;
  const std::vector<table_column>& loaded_;
  std::vector<std::pair<std::string, std::size_t>> recent_;
  std::map<std::string, std::size_t, std::less<>> known_;
};

class jsonl_reader final : public block_reader {
 public:
  explicit jsonl_reader(opened_input input)
      : block_reader(std::move(input)), line_end_(line_end_of(sampled_text(input_))) {
    layout_.format = file_format::jsonl;
    layout_.columns = jsonl_columns(input_, names_);
    layout_.encoding = input_.encoding;
    layout_.raw_header = input_.byte_order_mark;
  }

 private:
  std::size_t split(block from, record_batch& batch) override {
    std::vector<char>& made = scratch_of(batch);
    resize_buffer(made, from.bytes.size());
    made.clear();
    made_fields_.clear();
    std::string_view rest = from.bytes;
    for (; !rest.empty() && !is_full(batch) && made.size() <= from.bytes.size(); ++line_) {
      const std::size_t end = rest.find(line_end_);
      if (end == std::string_view::npos && !from.is_last) break;
      const std::string_view raw = rest.substr(0, std::min(end, rest.size()) + 1);
      check_size(raw.size());
      rest.remove_prefix(raw.size());
      add_line(raw, batch);
    }
    made.resize(made.size() + field_padding);
    for (const auto& [field, start] : made_fields_) batch.fields[field].data = made.data() + start;
    return from.bytes.size() - rest.size();
  }

  void add_line(std::string_view raw, record_batch& batch) {
    const std::string_view text = raw.substr(0, raw.find_last_not_of(white_space) + 1);
    if (text.empty()) return skip_blank_line();
    batch.records.push_back({line_, raw});
    const std::size_t made_before = made_fields_.size();
    try {
      read_record(text, batch);
    } catch (const json_fault& fault) {
      made_fields_.resize(made_before);
      reject_last(batch, fault.what());
    }
  }

  void read_record(std::string_view text, record_batch& batch) {
    const std::size_t first = batch.fields.size();
    batch.fields.resize(first + batch.width, {text.data(), 0, true, true});
    const bool is_clean = text_fault(text, "UTF8").empty();
    json_scanner json{text};
    std::size_t position = 0;
    json.read_object([&](std::string_view key) {
      const std::size_t place = places_.find(key, position++);
      if (place == left_out) return static_cast<void>(json.read_raw());
      try {
        if (!std::exchange(batch.fields[first + place].is_absent, false)) {
          throw json_fault{"the object gives it twice"};
        }
        const auto value = read_json_value(json, layout_.columns[place].shape, limit_, room_);
        if (value) set_field(batch, first + place, *value, is_clean);
      } catch (const json_fault& fault) {
        throw json_fault{"column " + shown(layout_.columns[place].name) + ": " + fault.what()};
      }
    });
    json.expect_end();
  }

  void set_field(record_batch& batch, std::size_t index, std::string_view value, bool is_clean) {
    if (!is_clean) {
      if (const std::string fault = text_fault(value, "UTF8"); !fault.empty()) {
        throw json_fault{fault};
      }
    }
    batch.fields[index] = {value.data(), static_cast<std::uint32_t>(value.size()), false};
    if (value.data() != room_.data()) return;
    std::vector<char>& made = scratch_of(batch);
    made_fields_.emplace_back(index, made.size());
    made.insert(made.end(), value.begin(), value.end());
  }

  const column_names names_{input_};
  key_places places_{input_, names_, layout_.columns};
  const char line_end_;
  // Quoting makes an array's text longer than its JSON. The server takes no value over 1 GiB.
  const std::size_t limit_ = 4 * std::min(input_.options.max_record_size, std::size_t{1} << 28);
  std::string room_;
  // Fields whose text is in the scratch, and where. It may move until the batch is whole.
  std::vector<std::pair<std::size_t, std::size_t>> made_fields_;
};

}  // namespace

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
    return names.column_of(key, "UTF8") != nullptr;
  });
  if (!names_a_column) return false;
  const table_column& only = input.table[names.column_for(expected.front(), "`input.columns`")];
  if (only.shape.kind != type_shape::json && only.category != 'S') return true;
  throw usage_error{"each line could be a record of JSON Lines, or the value of the column " +
                    shown(only.name) + ": give `input.format = jsonl` or `input.format = text`"};
}

std::unique_ptr<record_reader> open_jsonl(opened_input input) {
  return std::make_unique<jsonl_reader>(std::move(input));
}

}  // namespace pgflume::format
