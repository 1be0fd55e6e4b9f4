// Reads each input of a load in turn, and delivers its records in batches.
#include "load/source/files/file_source.hpp"

#include <algorithm>

#include "base/ascii.hpp"
#include "base/remedy_text.hpp"
#include "format/read/column_names.hpp"
#include "format/spelling/normalizer.hpp"
#include "load/plan/computed_columns.hpp"
#include "load/source/files/batch_queue.hpp"
#include "load/source/files/input_reading.hpp"

namespace pgflume::load {
namespace {

// Gives every record one more field, at its end.
void add_constant_field(format::record_batch& batch, std::string_view text, bool is_null = false) {
  batch.unframe();
  const char* const kept = format::store_padded(text, batch.storage.emplace_back());
  const std::size_t width = batch.width++;
  batch.fields.resize(batch.records.size() * batch.width);
  format::input_field* const fields = batch.fields.data();
  for (std::size_t at = batch.records.size(); at-- > 0;) {
    if (at != 0)
      std::copy_backward(fields + at * width, fields + (at + 1) * width,
                         fields + at * batch.width + width);
    fields[at * batch.width + width] = {kept, static_cast<std::uint32_t>(text.size()), is_null};
  }
}

bool needs_file_name(const format::input_purpose& purpose, const format::input_layout& layout) {
  return std::ranges::count(purpose.operands, file_name_operand) != 0 &&
         std::ranges::none_of(layout.columns, [](const format::table_column& each) {
           return each.is_operand && each.name == file_name_operand;
         });
}

// Writers of partitioned folders put a column's value in the path, and leave it out of the file.
void check_partition_columns(const planned_input& input, const format::input_layout& layout,
                             const load_options& options,
                             const std::vector<format::table_column>& table) {
  if (!options.create && !is_columnar(layout.format)) return;
  for (const std::filesystem::path& folder : input.path.parent_path()) {
    const std::size_t sign = folder.native().find('=');
    const std::string key = folder.native().substr(0, sign);
    const auto is_plain = [](char byte) {
      return byte == '_' || ascii::is_letter(byte) || ascii::is_digit(byte);
    };
    if (sign == 0 || sign == std::string::npos || !std::ranges::all_of(key, is_plain)) continue;
    const std::string name = ascii::in_lower_case(key);
    const auto is_among = [&](const auto& items, auto member) {
      return std::ranges::any_of(
          items, [&](const auto& each) { return ascii::is_word(std::invoke(member, each), name); });
    };
    if (is_among(layout.columns, &format::table_column::name) ||
        is_among(layout.new_columns, &format::stored_column::name) ||
        is_among(options.computed, &computed_column::column) ||
        (!options.create && !is_among(table, &format::table_column::name))) {
      continue;
    }
    throw usage_error{
        "only its folder's name holds the column \"" + name + "\": to load that, give " +
        remedy_text("computed", name + "=substring('/' || filename from '/" + key + "=([^/]*)')")};
  }
}

// These columns follow the input's own, and the next two functions fill them.
void add_columns(format::input_layout& layout, bool adds_name, const load_target& target) {
  if (adds_name) layout.columns.push_back(format::operand_column(file_name_operand));
  for (const constant_column& each : target.constants) layout.columns.push_back(each.column);
}

void add_file_name(format::record_batch& batch, const planned_input& input) {
  add_constant_field(batch, input.path.empty() ? "-" : input.path.native());
}

}  // namespace

void add_constants(format::record_batch& batch, const load_target& target, file_format kind) {
  for (const constant_column& each : target.constants)
    add_constant_field(batch, kind == file_format::binary ? each.binary : each.text, each.is_null);
}

std::vector<input_description> file_source::list_inputs(const std::string& table,
                                                        detail::job_state& job) {
  inputs_ =
      plan_(table, [&](const format::reader_note& given) { job.note(given.code, given.words); });
  std::vector<input_description> described;
  for (const planned_input& each : inputs_) {
    described.push_back({each.name, !each.size, each.options.format == file_format::binary,
                         each.settings, each.size ? each.real_path() : "", each.size.value_or(0)});
    total_size_ =
        total_size_ && each.size ? std::optional{*total_size_ + *each.size} : std::nullopt;
  }
  std::uint64_t promised = 0;
  for (const planned_input& each : inputs_) promised += each.rows.value_or(0);
  // A job of several tables has already announced the rows of them all.
  if (promised != 0 && !job.stats().expected_rows) job.expect_rows(promised);
  return described;
}

format::input_purpose file_source::purpose(std::vector<std::string> computed) {
  return {.makes_table = options_.create,
          .computed = std::move(computed),
          .operands = operands_of(options_.computed),
          .names_met = inputs_.size() > 1 ? &names_met_ : nullptr,
          .names = new_names_};
}

input_ending file_source::read(std::size_t index, const load_target& target, record_receiver& out,
                               detail::job_state& job) {
  using clock = detail::job_state::clock;
  const planned_input& input = inputs_[index];
  clock::time_point busy_since = clock::now();
  const format::note_handler note = [&](const format::reader_note& given) {
    pass_on(given, input, job);
  };
  format::input_purpose wanted = purpose(names_of(target.computed));
  for (const constant_column& each : target.constants) wanted.computed.push_back(each.column.name);
  if (!target.constants.empty()) wanted.operands.clear();
  wanted.money_scale = format::money_scale_of(target.settings);
  wanted.keeps_rejects = keeps_rejects(options_);
  input_reading reader{
      input, {{}, target.columns, target.client_encoding, wanted, note}, options_.decoder, [&out] {
        out.check();
      }};
  const auto report = [&] {
    job_stats spent = reader.take_stats();
    spent.converting = std::max(clock::now() - busy_since - spent.in_files, {});
    job.add(spent);
    if (reader.progress() != 0 && !input.rows) estimate_rows(size_done_ + reader.progress(), job);
  };
  check_partition_columns(input, reader.layout(), options_, target.columns);
  const file_format kind = reader.layout().format;
  const bool adds_name = needs_file_name(wanted, reader.layout());
  std::optional<format::normalizer> spelling;
  std::size_t width = 0;
  const auto adopt_layout = [&](format::input_layout layout) {
    width = layout.columns.size();
    if (input.is_export_part)
      format::match_source_columns(layout, input.recorded_columns, input.options, target.columns);
    if (spelling) {
      spelling->set_columns(layout);
    } else {
      spelling.emplace(layout, input.options, target.settings, note, currencies_);
    }
    add_columns(layout, adds_name, target);
    out.start(layout);
  };
  adopt_layout(reader.layout());

  batch_queue batches{reader};
  const format::batch_preview preview = std::bind_front(&batch_queue::preview, &batches);
  std::uint64_t records = 0;
  for (; batches.next(out.batch()); busy_since = clock::now()) {
    format::record_batch& batch = out.batch();
    if (batch.width != width) adopt_layout(batches.layout_of(batch));
    spelling->normalize(batch, preview);
    if (adds_name) add_file_name(batch, input);
    add_constants(batch, target, kind);
    records += batch.records.size();
    records_read_ += batch.records.size();
    report();
    out.deliver();
  }
  report();
  size_done_ += input.size.value_or(0);
  if (input.rows.value_or(records) != records) {
    throw value_error{"it has " + std::to_string(records) + " rows, and its manifest says " +
                      std::to_string(*input.rows)};
  }
  if (index + 1 == inputs_.size() && !inputs_alike_.empty()) {
    const std::size_t count = inputs_alike_.size();
    job.note("more_inputs", "notes like those above hold for " +
                                (count == 1 ? (*inputs_alike_.begin())->name + " too"
                                            : std::to_string(count) + " more inputs"));
  }
  if (index + 1 == inputs_.size() && index != 0)
    format::check_names_were_met(options_.input, names_met_);
  return {kind == file_format::binary || is_columnar(kind) || input.is_export_part,
          reader.ends_mid_line()};
}

void file_source::pass_on(const format::reader_note& given, const planned_input& input,
                          detail::job_state& job) {
  const std::string kind = given.code + (given.topic.empty() ? given.words.text() : given.topic);
  if (first_with_note_.try_emplace(kind, &input).first->second == &input)
    return job.note(given.code, input.name + ": " + given.words);
  if (!input.is_export_part) inputs_alike_.insert(&input);
}

void file_source::estimate_rows(std::uint64_t bytes_read, detail::job_state& job) const {
  if (!total_size_) return;
  const double fraction = static_cast<double>(bytes_read) / static_cast<double>(*total_size_);
  job.expect_rows(static_cast<std::uint64_t>(static_cast<double>(records_read_) / fraction));
}

}  // namespace pgflume::load
