#include "load/from_files/file_source.hpp"

#include "files/unpacking.hpp"
#include "format/spelling/respeller.hpp"
#include "load/from_files/input_file.hpp"
#include "load/target.hpp"

namespace pgflume::transfer {
namespace {

/// Times its reads, and asks `out` before each, since much may be read that yields no record.
struct metered_source final : byte_source {
  using clock = detail::job_state::clock;

  metered_source(byte_source& from, const record_receiver& receiver)
      : source(from), out(receiver) {}

  std::size_t read(std::span<char> room) override {
    out.check();
    const clock::time_point start = clock::now();
    const std::size_t size = source.read(room);
    unreported.in_files += clock::now() - start;
    unreported.bytes += size;
    return size;
  }

  byte_source& source;
  const record_receiver& out;
  job_stats unreported;
};

}  // namespace

std::vector<input_description> file_source::list_inputs(const std::string& table) {
  inputs_ = plan_(table);
  std::vector<input_description> described;
  for (const planned_input& each : inputs_) {
    described.push_back({each.name, !each.size, each.options.format == file_format::binary,
                         each.settings, each.size ? each.real_path() : "", each.size.value_or(0)});
    total_size_ =
        total_size_ && each.size ? std::optional{*total_size_ + *each.size} : std::nullopt;
  }
  return described;
}

input_ending file_source::read(std::size_t index, const load_target& target, record_receiver& out,
                               detail::job_state& job) {
  using clock = detail::job_state::clock;
  const planned_input& input = inputs_[index];
  clock::time_point busy_since = clock::now();
  std::optional<input_file> file;
  if (input.source == nullptr) file.emplace(input, [&] { out.check(); });
  // Either side of the unpacking may run long while the other stands still.
  metered_source packed{file ? *file : *input.source, out};
  const auto unpacked = unpack(packed, input.packing, input.named_packing);
  metered_source source{*unpacked, out};
  const auto report = [&] {
    job_stats spent = std::exchange(source.unreported, {});
    spent.converting = std::max(clock::now() - busy_since - spent.in_files, {});
    job.add(spent);
    if (file) estimate_rows(size_done_ + file->bytes_read(), job);
  };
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
    report();
    out.deliver();
  }
  report();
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
