// Takes the types of a new table from what its inputs record, or else from their values.
#include <algorithm>
#include <map>

#include <pgflume/error.hpp>

#include "format/line_error.hpp"
#include "format/read/new_columns.hpp"
#include "format/read/text_encoding.hpp"
#include "format/read/type_guess.hpp"
#include "load/plan/computed_columns.hpp"
#include "load/source/files/file_source.hpp"
#include "load/source/files/input_reading.hpp"

namespace pgflume::load {
namespace {

struct surveyed_column {
  std::size_t place = 0;
  std::string recorded_type{};
  format::type_guess guess{};
};

/// The columns of different inputs are matched by name.
using table_survey = std::map<std::string, surveyed_column>;

// A writer may narrow each file's types to its own values, and give a column of NULLs none.
std::string wider_of(const std::string& name, const std::string& one, const std::string& other) {
  if (one.empty() || other.empty() || one == other) return one.empty() ? other : one;
  using ladder = std::initializer_list<std::string_view>;
  for (const ladder& steps : {ladder{"smallint", "integer", "bigint", "double precision"},
                              ladder{"real", "double precision"}}) {
    const auto* const first = std::ranges::find(steps, one);
    const auto* const second = std::ranges::find(steps, other);
    if (first != steps.end() && second != steps.end()) return std::string{*std::max(first, second)};
  }
  if (one.starts_with("numeric") && other.starts_with("numeric") && !one.ends_with(']') &&
      !other.ends_with(']'))
    return "numeric";
  throw type_error{"the column " + format::shown(name) + " is " + format::shown(other) +
                   " here, and " + format::shown(one) +
                   " in an earlier input: create the table first"};
}

// The load will not see the decimal commas of a column that stays text, so they are met here.
void check_decimal_marks(const std::vector<format::type_guess*>& guesses,
                         const format::input_layout& layout, format::file_spelling& spelling) {
  for (format::type_guess* guess : guesses) {
    if (auto point = guess->take_doubtful_point()) spelling.doubtful_point = std::move(point);
  }
  for (std::size_t at = 0; at < guesses.size(); ++at) {
    if (const auto comma = guesses[at]->take_decimal_comma())
      spelling.meet_comma(layout.columns[at].name, comma->text, comma->line);
  }
}

void add_names(const std::vector<format::stored_column>& in_file, table_survey& columns) {
  for (const format::stored_column& each : in_file) {
    surveyed_column& known =
        columns.try_emplace(each.name, surveyed_column{columns.size()}).first->second;
    const bool has_only_number = each.type_name.empty() && each.type != 0;
    known.recorded_type =
        wider_of(each.name, known.recorded_type,
                 has_only_number ? detail::sql_type_name(each.type) : each.type_name);
  }
}

void add_values(const planned_input& input, input_reading& reader, bool skips_faults,
                table_survey& columns) {
  const format::input_layout& layout = reader.layout();
  format::file_spelling spelling = format::spelling_of(layout, input.options);
  std::vector<format::type_guess*> guesses;
  for (format::record_batch batch; reader.next(batch);) {
    if (!batch.faults.empty() && !skips_faults) {
      const format::record_fault& first = batch.faults.front();
      throw format::line_error{batch.records[first.index].line, first.reason};
    }
    const std::size_t loaded = layout.loaded_count();
    if (guesses.size() < loaded) add_names(layout.new_columns, columns);
    while (guesses.size() < loaded)
      guesses.push_back(&columns.at(layout.columns[guesses.size()].name).guess);
    for (std::size_t at = 0; at < loaded; ++at) {
      format::type_guess& guess = *guesses[at];
      for (std::size_t index = 0; index < batch.records.size(); ++index) {
        const format::input_field& field = batch.fields[index * batch.width + at];
        if (field.is_null) continue;
        const std::uint64_t line = batch.records[index].line;
        spelling.is_json ? guess.see_json(field.bytes(), line, spelling)
                         : guess.see_text(field.bytes(), line, spelling);
      }
    }
  }
  check_decimal_marks(guesses, layout, spelling);
}

// A note names each column that is text although some values have another type.
std::vector<format::stored_column> choose_types(const table_survey& columns,
                                                detail::job_state& job) {
  std::vector<format::stored_column> all(columns.size());
  std::vector<message_text> remarks(columns.size());
  for (const auto& [name, each] : columns) {
    const bool is_recorded = !each.recorded_type.empty();
    all[each.place] = {name, 0,
                       is_recorded ? each.recorded_type : std::string{each.guess.type_name()}};
    if (!is_recorded) remarks[each.place] = each.guess.remark(name);
  }
  for (const message_text& remark : remarks) {
    if (!remark.empty()) job.note("text_column", remark);
  }
  return all;
}

}  // namespace

std::vector<format::stored_column> file_source::survey(const std::string& encoding,
                                                       detail::job_state& job) {
  table_survey columns;
  const auto check = [&job] { job.check(); };
  const format::input_purpose wanted = purpose(names_of(options_.computed));
  for (planned_input& input : inputs_) {
    try {
      if (input.is_export_part) {
        add_names(format::columns_for_copy(input.recorded_columns, input.options, wanted), columns);
        continue;
      }
      const bool is_copied = !input.batches && (!input.size || input.path == "-");
      if (is_copied) {
        std::optional<input_file> file;
        if (input.source == nullptr) file.emplace(input, check);
        copies_.emplace_back().fill_from(file ? *file : *input.source, check);
        input.source = &copies_.back();
        copies_.back().rewind();
      }
      input_reading reader{
          input, {.client_encoding = encoding, .purpose = wanted}, options_.decoder, check};
      // An input that records no types is read to its end.
      if (reader.layout().format != file_format::binary && !is_columnar(reader.layout().format))
        add_values(input, reader, keeps_rejects(options_), columns);
      add_names(reader.layout().new_columns, columns);
      if (is_copied) copies_.back().rewind();
    } catch (const error&) {
      rethrow_naming(input.name);
    }
  }
  return choose_types(columns, job);
}

}  // namespace pgflume::load
