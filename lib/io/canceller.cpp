#include "io/canceller.hpp"

#include <array>
#include <chrono>

#include "io/background.hpp"

namespace pgflume::io {
namespace {

// Both calls return only when the server has closed the request's connection, which it does after
// it has signalled the backend.
#ifdef LIBPQ_HAS_ASYNC_CANCEL
std::shared_ptr<PGcancelConn> make_request(PGconn* target) {
  return {PQcancelCreate(target), &PQcancelFinish};
}
void deliver(PGcancelConn* request) { PQcancelBlocking(request); }
#else
std::shared_ptr<PGcancel> make_request(PGconn* target) {
  return {PQgetCancel(target), &PQfreeCancel};
}
void deliver(PGcancel* request) {
  std::array<char, 256> message{};
  PQcancel(request, message.data(), static_cast<int>(message.size()));
}
#endif

}  // namespace

void canceller::arm(PGconn* connection) noexcept {
  const std::lock_guard lock{mutex_};
  target_ = connection;
  if (connection != nullptr) forget();
}

void canceller::disarm() noexcept {
  const std::lock_guard lock{mutex_};
  target_ = nullptr;
}

void canceller::interrupt() noexcept {
  if (process_.is_inherited()) return;
  const std::lock_guard lock{mutex_};
  if (interrupted_.exchange(true)) return;
  if (target_ != nullptr) send_locked();
  wakeup_->signal();
}

void canceller::send() noexcept {
  const std::lock_guard lock{mutex_};
  if (target_ != nullptr) send_locked();
}

void canceller::send_again_later() noexcept {
  const std::lock_guard lock{mutex_};
  if (target_ == nullptr) return;
  try {
    run_in_background([requests = std::array{make_request(target_), make_request(target_)}] {
      constexpr int growth = 9;
      std::chrono::milliseconds pause{100};
      for (const auto& request : requests) {
        if (!pause_in_background(pause)) return;
        pause *= growth;
        if (request) deliver(request.get());
      }
    });
  } catch (const std::exception&) {  // The first request has to do.
  }
}

void canceller::send_locked() noexcept {
  if (in_flight_.exchange(true)) return;
  try {
    run_in_background([self = shared_from_this(), request = make_request(target_)]() mutable {
      if (request) deliver(request.get());
      request.reset();
      self->in_flight_ = false;
      self->wakeup_->signal();
    });
  } catch (const std::exception&) {
    in_flight_ = false;
  }
}

}  // namespace pgflume::io
