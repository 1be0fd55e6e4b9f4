#pragma once

#include <utility>

#include <pgflume/byte_sink.hpp>

namespace pgflume::detail {

/// Marks a sink's output as incomplete until `finish()`, and for good if that never comes.
class pending_output {
 public:
  explicit pending_output(byte_sink& sink) noexcept : sink_(&sink) { ++sink.unfinished_writers_; }
  pending_output(const pending_output&) = delete;
  pending_output& operator=(const pending_output&) = delete;

  bool is_finished() const noexcept { return sink_ == nullptr; }
  void finish() noexcept {
    if (!is_finished()) --std::exchange(sink_, nullptr)->unfinished_writers_;
  }

 private:
  byte_sink* sink_;
};

}  // namespace pgflume::detail
