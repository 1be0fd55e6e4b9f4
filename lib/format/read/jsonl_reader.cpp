#include <algorithm>
#include <map>
#include <utility>

#include "format/read/block_reader.hpp"
#include "format/read/json_values.hpp"
#include "format/read/jsonl_sample.hpp"
#include "format/read/text_encoding.hpp"

namespace pgflume::format {
namespace {

constexpr std::size_t left_out = SIZE_MAX;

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
    for (std::size_t at = 0; at < loaded_.size(); ++at) {
      if (loaded_[at].name == column.name) return at;
    }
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
      : block_reader(std::move(input)), line_end_(jsonl_line_end(input_)) {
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
    const std::string_view text = raw.substr(0, raw.find_last_not_of(" \t\r\n") + 1);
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

std::unique_ptr<record_reader> open_jsonl(opened_input input) {
  return std::make_unique<jsonl_reader>(std::move(input));
}

}  // namespace pgflume::format
