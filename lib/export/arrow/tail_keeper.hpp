#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <pgflume/byte_sink.hpp>

namespace pgflume::transfer {

/// Keeps a file's last bytes back until `release()`. Without them no reader takes the file for
/// whole, however the process ends: not even an IPC stream, which may stop after any message.
class tail_keeper final : public byte_sink {
 public:
  explicit tail_keeper(byte_sink& sink) noexcept : sink_(sink) {}

  void write(std::string_view bytes) override {
    if (bytes.size() > largest_copied) {
      // The kept bytes may end a message, so they never go out alone.
      sink_.write(kept_.append(bytes.substr(0, tail_size)));
      sink_.write(bytes.substr(tail_size, bytes.size() - 2 * tail_size));
      kept_ = bytes.substr(bytes.size() - tail_size);
    } else if (kept_.append(bytes).size() > 2 * tail_size) {
      sink_.write({kept_.data(), kept_.size() - tail_size});
      kept_.erase(0, kept_.size() - tail_size);
    }
  }

  void release() { sink_.write(kept_); }

 private:
  /// Parquet's closing "PAR1", and half of an IPC stream's end marker.
  static constexpr std::size_t tail_size = 4;
  static constexpr std::size_t largest_copied = std::size_t{16} << 10;

  byte_sink& sink_;
  std::string kept_;
};

}  // namespace pgflume::transfer
