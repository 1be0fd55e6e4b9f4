#include <algorithm>
#include <utility>
#include <vector>

#include "base/ascii.hpp"
#include "base/foreign_text.hpp"
#include "format/copy_encoder.hpp"
#include "format/spelling/column_respeller.hpp"
#include "format/spelling/value_rule.hpp"
#include "types/type_table.hpp"

namespace pgflume::format {
namespace {

template <class Column>
verdict look_at(Column& column, input_field field, std::uint64_t line, std::string& result) {
  if (!column.needs_look(field)) return verdict::unchanged;
  return column.look(ascii::trimmed(field.bytes()), line, result);
}

verdict look_at(value_rule& rule, input_field field, std::uint64_t line, std::string& result) {
  return rule(field.bytes(), line, result);
}

}  // namespace

std::string naming(std::string_view column, std::string_view value) {
  constexpr std::size_t longest = 100;
  std::string text = "column \"" + std::string{column} + "\": \"";
  text += without_remedies(value.substr(0, longest));
  return text + (value.size() > longest ? "...\"" : "\"");
}

class respeller::state {
 public:
  state(const input_layout& layout, const input_options& options, const input_settings& settings,
        note_handler note)
      : file_{.encoding = layout.encoding,
              .dates = options.dates,
              .decimals = options.decimals,
              .offsets = options.offsets,
              .settings = settings,
              .note = std::move(note),
              .is_json = layout.format == file_format::jsonl,
              .may_be_dump = options.format && options.header != header_line::detect} {
    if (layout.is_export_part) return;
    // Nothing says that COPY wrote a file which is only taken for its text.
    const bool is_from_people = layout.format == file_format::csv ||
                                (layout.format == file_format::text && !options.format);
    // JSON has one spelling of numbers, but none of dates.
    if (!is_from_people && !file_.is_json) return;
    for (std::size_t at = 0; at < layout.columns.size(); ++at) {
      const table_column& column = layout.columns[at];
      if (is_from_people && types::is_number(column.type)) {
        numbers_.emplace_back(at, number_column{column, file_});
      } else if (time_column::reads(column.type)) {
        times_.emplace_back(at, time_column{column.name, column.type, file_});
      } else if (value_rule rule = rule_for(
                     column.name, column.built_in_type != 0 ? column.built_in_type : column.type,
                     file_)) {
        others_.emplace_back(at, std::move(rule));
      }
    }
  }

  // Record by record, so that what is known at a value does not depend on where batches end.
  void respell(record_batch& batch) {
    if (numbers_.empty() && times_.empty() && others_.empty()) return;
    edits_.clear();
    spellings_.clear();
    const auto earlier_faults = std::ssize(batch.faults);
    for (std::size_t index = 0; index < batch.records.size(); ++index) {
      const std::size_t earlier_edits = edits_.size();
      if (read_all(numbers_, batch, index) && read_all(times_, batch, index) &&
          read_all(others_, batch, index))
        continue;
      edits_.resize(earlier_edits);
      std::fill_n(&batch.fields[index * batch.width], batch.width, input_field{.is_null = true});
      batch.faults.push_back({index, result_});
    }
    std::inplace_merge(
        batch.faults.begin(), batch.faults.begin() + earlier_faults, batch.faults.end(),
        [](const record_fault& a, const record_fault& b) { return a.index < b.index; });
    if (!edits_.empty()) apply_edits(batch);
  }

 private:
  template <class Column>
  using placed = std::vector<std::pair<std::size_t, Column>>;

  struct edit {
    std::size_t field = 0;
    std::size_t offset = 0;
    std::size_t size = 0;
  };

  // False at a fault, whose reason is in `result_`.
  template <class Column>
  bool read_all(placed<Column>& columns, const record_batch& batch, std::size_t index) {
    for (auto& [place, column] : columns) {
      const std::size_t at = index * batch.width + place;
      const input_field field = batch.fields[at];
      if (field.is_null) continue;
      const verdict outcome = look_at(column, field, batch.records[index].line, result_);
      if (outcome == verdict::faulty) return false;
      if (outcome == verdict::unchanged) continue;
      edits_.push_back({at, spellings_.size(), result_.size()});
      spellings_ += result_;
    }
    return true;
  }

  void apply_edits(record_batch& batch) const {
    std::vector<char>& kept = batch.storage.emplace_back(spellings_.size() + field_padding);
    std::copy(spellings_.begin(), spellings_.end(), kept.begin());
    for (const edit& each : edits_) {
      batch.fields[each.field] = {kept.data() + each.offset, static_cast<std::uint32_t>(each.size)};
    }
  }

  file_spelling file_;
  placed<number_column> numbers_;
  placed<time_column> times_;
  placed<value_rule> others_;
  std::vector<edit> edits_;
  std::string spellings_;
  std::string result_;
};

respeller::respeller(const input_layout& layout, const input_options& options,
                     const input_settings& settings, note_handler note)
    : state_(std::make_unique<state>(layout, options, settings, std::move(note))) {}

respeller::~respeller() = default;

void respeller::respell(record_batch& batch) { state_->respell(batch); }

}  // namespace pgflume::format
