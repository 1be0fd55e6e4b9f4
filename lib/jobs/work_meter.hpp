#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include <pgflume/byte_sink.hpp>

#include "jobs/job_state.hpp"

namespace pgflume::transfer {

class discarding_sink final : public byte_sink {
 public:
  void write(std::string_view /*bytes*/) override {}
};

/// Stands before one thread's sink, and splits that thread's time three ways for the job.
class work_meter final : public byte_sink {
 public:
  using clock = detail::job_state::clock;

  work_meter(byte_sink& sink, detail::job_state& job) : sink_(sink), job_(job) {}

  void write(std::string_view bytes) override {
    const clock::time_point start = clock::now();
    sink_.write(bytes);
    unreported_.in_files += clock::now() - start;
    unreported_.bytes += bytes.size();
  }

  /// Times `work`, less its writing, as a sample that stands for `weight` such calls.
  template <class Work>
  void converting(Work work, int weight = 1) {
    const clock::time_point start = clock::now() - unreported_.in_files;
    work();
    unreported_.converting += weight * (clock::now() - unreported_.in_files - start);
  }

  /// The time not otherwise accounted for was spent waiting.
  void report(std::uint64_t new_rows) {
    const clock::time_point now = clock::now();
    const clock::duration spent = now - std::exchange(last_report_, now) - unreported_.in_files;
    unreported_.converting = std::min(unreported_.converting, spent);
    unreported_.waiting_for_server = spent - unreported_.converting;
    unreported_.rows = new_rows;
    job_.add(std::exchange(unreported_, {}));
  }

 private:
  byte_sink& sink_;
  detail::job_state& job_;
  job_stats unreported_;
  clock::time_point last_report_ = clock::now();
};

}  // namespace pgflume::transfer
