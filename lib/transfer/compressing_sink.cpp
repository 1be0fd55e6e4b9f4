#include <pgflume/compression.hpp>

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include <pgflume/error.hpp>

#include "base/pending_output.hpp"
#include "transfer/compressor.hpp"

namespace pgflume {

using position = transfer::compressor::position;

/// Two blocks take turns: the caller fills one while the thread compresses the other.
class compressing_sink::state {
 public:
  state(byte_sink& destination, compression packing)
      : destination_(destination), compressor_(transfer::make_compressor(packing)) {
    if (compressor_) thread_ = std::thread{&state::compress_blocks, this};
  }
  state(const state&) = delete;
  state& operator=(const state&) = delete;

  ~state() {
    if (!thread_.joinable()) return;
    {
      const std::lock_guard lock{mutex_};
      is_abandoned_ = true;
    }
    changed_.notify_all();
    thread_.join();
  }

  void write(std::string_view bytes) {
    require_open();
    if (!compressor_) return destination_.write(bytes);
    while (!bytes.empty()) {
      const std::size_t taken = std::min(bytes.size(), block_size - filling_.size());
      filling_ += bytes.substr(0, taken);
      bytes.remove_prefix(taken);
      if (filling_.size() == block_size) hand_over(position::middle);
    }
  }

  void finish() {
    require_open();
    if (compressor_) {
      hand_over(position::end);
      std::unique_lock lock{mutex_};
      wait_for_thread(lock);
    }
    output_.finish();
  }

 private:
  static constexpr std::size_t block_size = std::size_t{512} << 10;

  void require_open() {
    if (output_.is_finished()) throw usage_error{"the compressing_sink is already finished"};
    const std::lock_guard lock{mutex_};
    if (failure_) std::rethrow_exception(failure_);
  }

  void wait_for_thread(std::unique_lock<std::mutex>& lock) {
    changed_.wait(lock, [this] { return !handed_over_; });
    if (failure_) std::rethrow_exception(failure_);
  }

  void hand_over(position where) {
    std::unique_lock lock{mutex_};
    wait_for_thread(lock);
    filling_.swap(full_);
    filling_.clear();
    handed_over_ = where;
    changed_.notify_all();
  }

  void compress_blocks() {
    std::unique_lock lock{mutex_};
    while (true) {
      changed_.wait(lock, [this] { return handed_over_ || is_abandoned_; });
      if (is_abandoned_ || !handed_over_) return;
      const position where = *handed_over_;
      lock.unlock();
      std::exception_ptr failure;
      try {
        compressor_->compress(full_, where, destination_);
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      failure_ = failure;
      handed_over_.reset();
      changed_.notify_all();
    }
  }

  byte_sink& destination_;
  std::unique_ptr<transfer::compressor> compressor_;
  std::string filling_;
  detail::pending_output output_{destination_};

  std::mutex mutex_;
  std::condition_variable changed_;
  /// While set, `full_` is the thread's.
  std::optional<position> handed_over_;
  std::string full_;
  std::exception_ptr failure_;
  bool is_abandoned_ = false;
  std::thread thread_;
};

compressing_sink::compressing_sink(byte_sink& destination, compression packing)
    : state_(std::make_unique<state>(destination, packing)) {}

compressing_sink::~compressing_sink() = default;

void compressing_sink::write(std::string_view bytes) { state_->write(bytes); }

void compressing_sink::finish() {
  if (has_unfinished_writer()) {
    throw usage_error{
        "cannot finish a compressing_sink after a failed export, or before the finish() of what "
        "writes to it"};
  }
  state_->finish();
}

}  // namespace pgflume
