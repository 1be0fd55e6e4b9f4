#include "load/from_files/file_source.hpp"

#include "files/unpacking.hpp"
#include "load/from_files/input_file.hpp"
#include "load/from_files/metered_source.hpp"
#include "load/target.hpp"

namespace pgflume::transfer {

std::vector<input_description> file_source::list_inputs(const std::string& table) {
  inputs_ = plan_(table);
  std::vector<input_description> described;
  for (const planned_input& each : inputs_) {
    described.push_back({each.name, !each.size, each.options.format == file_format::binary,
                         each.settings, each.size ? each.real_path() : ""});
    total_size_ =
        total_size_ && each.size ? std::optional{*total_size_ + *each.size} : std::nullopt;
  }
  return described;
}

input_ending file_source::read(std::size_t index, const load_target& target, record_receiver& out,
                               detail::job_state& job) {
  using clock = detail::job_state::clock;
  const planned_input& input = inputs_[index];
  const auto check = [&] { out.check(); };
  clock::time_point busy_since = clock::now();
  std::optional<input_file> file;
  if (input.source == nullptr) file.emplace(input, check);
  // Either side of the unpacking may run long while the other stands still.
  stoppable_source packed{file ? *file : *input.source, check};
  const auto unpacked = unpack(packed, input.packing, input.named_packing);
  stoppable_source plain{*unpacked, check};
  metered_source source{plain, job};
  const format::note_handler note = [&](std::string_view words) { notes_.add(input, words, job); };
  const auto reader = format::open_records(source, input.options, target.columns,
                                           target.client_encoding, note, input.origin());
  const format::input_layout layout = reader->layout();
  out.start(layout);
  format::respeller spelling{layout, input.options, target.settings, note};

  std::uint64_t records = 0;
  for (; reader->next(out.batch()); busy_since = clock::now()) {
    spelling.respell(out.batch());
    records += out.batch().records.size();
    records_read_ += out.batch().records.size();
    source.report(busy_since);
    if (file) estimate_rows(size_done_ + file->bytes_read(), job);
    out.deliver();
  }
  source.report(busy_since);
  if (file) estimate_rows(size_done_ + file->bytes_read(), job);
  size_done_ += input.size.value_or(0);
  if (input.rows.value_or(records) != records) {
    throw value_error{"it has " + std::to_string(records) + " rows, and its manifest says " +
                      std::to_string(*input.rows)};
  }
  if (index + 1 == inputs_.size()) notes_.finish(job);
  return {layout.format == file_format::binary || input.is_export_part(), reader->ends_mid_line()};
}

void file_source::estimate_rows(std::uint64_t bytes_read, detail::job_state& job) const {
  if (!total_size_ || bytes_read == 0) return;
  const double fraction = static_cast<double>(bytes_read) / static_cast<double>(*total_size_);
  job.expect_rows(static_cast<std::uint64_t>(static_cast<double>(records_read_) / fraction));
}

}  // namespace pgflume::transfer
