// Carries chunks of encoded rows from a program's writers to its load, and a failure back.
#include "load/source/value_channel.hpp"

#include <utility>

#include <pgflume/codecs/integers.hpp>

namespace pgflume::detail {
namespace {

constexpr std::size_t most_ready_chunks = 2;
constexpr std::size_t most_spare_chunks = 4;
constexpr std::chrono::milliseconds channel_patience{50};

[[noreturn]] void refuse_as_finished() {
  throw usage_error{"the load has been finished, and takes no more rows"};
}

}  // namespace

// A note starts with a byte that no frame's count of fields does, and the size of its reason.
std::string refusal_note::encoded() const {
  std::string row = "\xff";
  append_network_order(static_cast<std::int64_t>(reason.size()), row);
  return row.append(reason).append(line);
}

std::optional<refusal_note> refusal_note::in(std::string_view row) noexcept {
  if (!is_one(row)) return std::nullopt;
  const auto size = load_big_endian<std::uint64_t>(&row[1]);
  row.remove_prefix(1 + sizeof size);
  return refusal_note{row.substr(0, size), row.substr(size)};
}

const value_encoding& value_channel::encoding() {
  process.require_own();
  std::unique_lock lock{mutex_};
  for_program_.wait(lock, [this] { return encoding_ || failure_; });
  if (!encoding_) throw_any_failure(lock);
  return encoding_.value();
}

std::string value_channel::next_writer_name() {
  process.require_own();
  const std::lock_guard lock{mutex_};
  return "writer " + std::to_string(++writers_made_);
}

void value_channel::begin_writing() {
  process.require_own();
  std::unique_lock lock{mutex_};
  throw_any_failure(lock);
  if (is_closed_) refuse_as_finished();
  ++writing_;
}

void value_channel::put(value_chunk& chunk, bool pauses) {
  process.require_own();
  std::unique_lock lock{mutex_};
  for_program_.wait(lock, [this] { return failure_ || ready_.size() < most_ready_chunks; });
  throw_any_failure(lock);
  if (!chunk.ends.empty()) ready_.push_back(std::exchange(chunk, {}));
  if (pauses) {
    --writing_;
  } else if (!spare_.empty()) {
    chunk = std::move(spare_.back());
    spare_.pop_back();
  }
  lock.unlock();
  for_load_.notify_one();
}

void value_channel::check() {
  process.require_own();
  std::unique_lock lock{mutex_};
  throw_any_failure(lock);
}

void value_channel::close() {
  process.require_own();
  std::unique_lock lock{mutex_};
  throw_any_failure(lock);
  if (is_closed_) throw usage_error{"the load has been finished already"};
  if (writing_ != 0) {
    throw usage_error{
        "a writer of the load may still hold rows: destroy each writer, or call its flush(), "
        "before finish()"};
  }
  is_closed_ = true;
  for_load_.notify_one();
  await_end(lock);
  throw_any_failure(lock);
}

void value_channel::abandon(std::exception_ptr cause) noexcept {
  if (process.is_inherited()) return;
  fail(std::move(cause));
  std::unique_lock lock{mutex_};
  await_end(lock);
}

bool value_channel::excludes_caller() const noexcept {
  return !is_given_back_ && std::this_thread::get_id() != load_thread_.load();
}

void value_channel::give_back() noexcept { abandon(abandonment_); }

// A load that waits for rows sees a failure at once, and one that waits for the server needs a
// cancel. That is repeated, since a cancel misses a query that is about to start.
void value_channel::await_end(std::unique_lock<std::mutex>& lock) noexcept {
  while (!for_program_.wait_for(lock, channel_patience, [this] { return has_ended_; })) {
    if (failure_ && job_ != nullptr) job_->interrupt();
  }
  is_given_back_ = true;
}

void value_channel::throw_any_failure(std::unique_lock<std::mutex>& lock) {
  if (!failure_) return;
  await_end(lock);
  std::rethrow_exception(failure_);
}

void value_channel::watch(job_state* job) {
  const std::lock_guard lock{mutex_};
  job_ = job;
}

void value_channel::open(value_encoding encoding) {
  const std::lock_guard lock{mutex_};
  encoding_ = std::move(encoding);
  for_program_.notify_all();
}

bool value_channel::take(value_chunk& chunk, const std::function<void()>& while_idle) {
  std::unique_lock lock{mutex_};
  while (!for_load_.wait_for(lock, channel_patience,
                             [this] { return failure_ || is_closed_ || !ready_.empty(); })) {
    lock.unlock();
    while_idle();
    lock.lock();
  }
  // The load would take the failure itself for its source's, and reword it.
  if (failure_) throw error{"the program has ended the load"};
  if (ready_.empty()) return false;
  chunk.bytes.clear();
  chunk.ends.clear();
  if (spare_.size() < most_spare_chunks && chunk.bytes.capacity() <= std::size_t{1} << 20)
    spare_.push_back(std::move(chunk));
  chunk = std::move(ready_.front());
  ready_.pop_front();
  lock.unlock();
  for_program_.notify_all();
  return true;
}

// Once the input has ended, the load may commit, and only its own outcome tells the truth.
void value_channel::fail(std::exception_ptr cause) noexcept {
  const std::lock_guard lock{mutex_};
  if (!failure_ && !is_closed_) failure_ = std::move(cause);
  for_load_.notify_all();
  for_program_.notify_all();
}

void value_channel::leave(std::exception_ptr cause) noexcept {
  const std::lock_guard lock{mutex_};
  if (!failure_) failure_ = std::move(cause);
  has_ended_ = true;
  ready_.clear();
  spare_.clear();
  for_program_.notify_all();
}

}  // namespace pgflume::detail
