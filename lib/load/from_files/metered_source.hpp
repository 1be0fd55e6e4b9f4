#pragma once

#include <algorithm>
#include <functional>
#include <utility>

#include <pgflume/byte_source.hpp>

#include "jobs/job_state.hpp"

namespace pgflume::transfer {

/// Calls `check` before each read, since much may be read that yields no record.
class stoppable_source final : public byte_source {
 public:
  stoppable_source(byte_source& source, std::function<void()> check)
      : source_(source), check_(std::move(check)) {}

  std::size_t read(std::span<char> room) override {
    check_();
    return source_.read(room);
  }

 private:
  byte_source& source_;
  std::function<void()> check_;
};

/// Splits the reading thread's time between the file and the work on it.
class metered_source final : public byte_source {
 public:
  using clock = detail::job_state::clock;

  metered_source(byte_source& source, detail::job_state& job) : source_(source), job_(job) {}

  std::size_t read(std::span<char> room) override {
    const clock::time_point start = clock::now();
    const std::size_t size = source_.read(room);
    unreported_.in_files += clock::now() - start;
    unreported_.bytes += size;
    return size;
  }

  void report(clock::time_point busy_since) {
    unreported_.converting = std::max(clock::now() - busy_since - unreported_.in_files, {});
    job_.add(std::exchange(unreported_, {}));
  }

 private:
  byte_source& source_;
  detail::job_state& job_;
  job_stats unreported_;
};

}  // namespace pgflume::transfer
