#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

#include <arrow/io/interfaces.h>
#include <arrow/result.h>

#include <pgflume/byte_sink.hpp>

namespace pgflume::tools {

/// A `byte_sink` as Arrow's output. It gathers small writes, and keeps the sink's exception, which
/// must not pass through Arrow.
class sink_stream final : public arrow::io::OutputStream {
 public:
  explicit sink_stream(byte_sink& sink) : sink_(sink) {}

  using OutputStream::Write;
  arrow::Status Write(const void* data, std::int64_t size) override {
    const std::string_view bytes{static_cast<const char*>(data), static_cast<std::size_t>(size)};
    position_ += size;
    if (gathered_.size() + bytes.size() > most_gathered) {
      ARROW_RETURN_NOT_OK(Flush());
      if (bytes.size() > most_gathered) return pass_on(bytes);
    }
    gathered_ += bytes;
    return arrow::Status::OK();
  }

  arrow::Status Flush() override {
    arrow::Status status = pass_on(gathered_);
    gathered_.clear();
    return status;
  }
  arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return Flush(); }
  bool closed() const override { return false; }

  /// Drops all that is not yet written, and all that follows.
  void cut_off() noexcept { is_cut_off_ = true; }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  static constexpr std::size_t most_gathered = std::size_t{128} << 10;

  arrow::Status pass_on(std::string_view bytes) {
    try {
      if (!failure_ && !is_cut_off_ && !bytes.empty()) sink_.write(bytes);
    } catch (...) {
      failure_ = std::current_exception();
    }
    return failure_ ? arrow::Status::IOError("the output failed") : arrow::Status::OK();
  }

  byte_sink& sink_;
  std::string gathered_;
  std::int64_t position_ = 0;
  std::exception_ptr failure_;
  bool is_cut_off_ = false;
};

}  // namespace pgflume::tools
