#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <utility>

#include <pgflume/byte_sink.hpp>

namespace pgflume::transfer {

/// Passes bytes on until a write fails, and holds the later ones. A compressor behind it gets to
/// the end of its block, so its stream can still be carried on to an ending.
class holding_sink final : public byte_sink {
 public:
  explicit holding_sink(byte_sink& sink) noexcept : sink_(sink) {}

  void write(std::string_view bytes) override {
    if (failure_) {
      held_ += bytes;
      return;
    }
    try {
      sink_.write(bytes);
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  /// Abandons the sink, with what is held as its ending.
  void abandon_with_held() noexcept { sink_.abandon(std::exchange(held_, {})); }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  byte_sink& sink_;
  std::exception_ptr failure_;
  std::string held_;
};

}  // namespace pgflume::transfer
