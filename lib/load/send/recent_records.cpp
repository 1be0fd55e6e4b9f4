// Keeps a connection's latest records, so that they can be named in an error or sent again.
#include "load/send/recent_records.hpp"

#include <utility>

#include "load/plan/rejects/reject_log.hpp"

namespace pgflume::load {
namespace {

// The sockets hold fewer rows than this, unless they are short, so a refused row is still here.
constexpr std::size_t full_footprint = std::size_t{24} << 20;

}  // namespace

void recent_records::add(std::shared_ptr<input_batch> more) {
  if (taken_ != nullptr) note_lines(*more);
  latest_input_ = more->input;
  footprint_ += more->footprint();
  const std::uint64_t first = std::exchange(end_, end_ + more->size());
  held_.push_back({first, std::move(more)});
}

void recent_records::note_lines(const input_batch& more) {
  if (more.size() == 0) return;
  if (taken_->empty() || more.number != next_batch_ || more.input != taken_->back().input) {
    taken_->push_back({more.input, more.batch.records.front().line});
  }
  taken_->back().last = more.batch.records.back().line;
  next_batch_ = more.number + 1;
}

void recent_records::note_freed(const held& oldest) {
  constexpr std::size_t most_runs = 16384;
  const std::shared_ptr<const open_input>& input = oldest.records->input;
  const std::vector<format::input_record>& records = oldest.records->batch.records;
  // No two framed records have the same number, so a batch's two ends show whether it has a gap.
  const bool is_one_run = oldest.records->batch.is_framed && !records.empty() &&
                          records.back().line - records.front().line + 1 == records.size();
  const std::size_t step = is_one_run ? records.size() : 1;
  for (std::size_t at = 0; at < records.size(); at += step) {
    if (freed_.empty() || freed_.back().second.input != input ||
        freed_.back().second.last + 1 != records[at].line) {
      if (freed_.size() == most_runs) freed_.pop_front();
      freed_.emplace_back(oldest.first + at, line_range{input, records[at].line});
    }
    freed_.back().second.last = records[at + step - 1].line;
  }
}

std::optional<line_range> recent_records::line_of_freed(std::uint64_t number) const {
  const auto after =
      std::ranges::partition_point(freed_, [&](const auto& run) { return run.first <= number; });
  if (after == freed_.begin()) return std::nullopt;
  const auto& [first, lines] = *std::prev(after);
  return line_range{lines.input, lines.first + (number - first)};
}

bool recent_records::wait_for(std::uint64_t number, const std::function<void()>& while_idle) {
  while (number >= end_) {
    if (source_ == nullptr) return false;
    release_before(begin_);  // This frees the batches that have no good record.
    while (footprint_ >= full_footprint) {
      if (policy_ == when_full::refuse) return false;
      if (held_.size() == 1) break;
      note_freed(held_[0]);
      release_before(held_[1].first);
    }
    std::shared_ptr<input_batch> more = source_->take(while_idle);
    if (!more) return false;
    add(std::move(more));
  }
  return true;
}

record_place recent_records::operator[](std::uint64_t number) const {
  const held& found = *std::prev(std::partition_point(
      held_.begin(), held_.end(), [&](const held& each) { return each.first <= number; }));
  return {found.records.get(), number - found.first};
}

void recent_records::release_before(std::uint64_t number) {
  begin_ = number;
  while (!held_.empty()) {
    held& oldest = held_.front();
    const input_batch& records = *oldest.records;
    for (; oldest.faults_passed < records.faults.size(); ++oldest.faults_passed) {
      const faulty_record& fault = records.faults[oldest.faults_passed];
      if (oldest.first + fault.before > number) break;
      const std::uint64_t line = fault.record.line;
      rejects_->add(records, fault.record,
                    {records.input->place_of(line) + ": " + fault.reason, line, std::nullopt});
    }
    if (oldest.first + records.size() > number) return;
    footprint_ -= records.footprint();
    if (source_ != nullptr) source_->give_back(std::move(oldest.records));
    held_.pop_front();
  }
}

}  // namespace pgflume::load
