#include "transfer/crew.hpp"

#include <fcntl.h>

#include <chrono>

#include "client/engine.hpp"
#include "io/hang_up.hpp"

namespace pgflume::transfer {

crew::application::application(crew& team, connection& db) : team_(team) {
  if (!db.is_open()) throw usage_error{"the connector returned a closed connection"};
  socket_ =
      file_descriptor{checked(::fcntl(detail::access::state(db)->socket(), F_DUPFD_CLOEXEC, 0))};
  const std::lock_guard lock{team_.mutex_};
  if (team_.finishing_) throw error{"the job has ended"};
  team_.waiting_sockets_.push_back(socket_.number());
}

crew::application::~application() { is_accepted(); }

bool crew::application::is_accepted() {
  const std::lock_guard lock{team_.mutex_};
  std::erase(team_.waiting_sockets_, socket_.number());
  return !team_.finishing_;
}

crew::shift::shift(crew& team, connection& db) : team_(team), db_(db) {
  const std::lock_guard lock{team_.mutex_};
  team_.working_.push_back(&db_);
}

crew::shift::~shift() {
  std::unique_lock lock{team_.mutex_};
  std::erase(team_.working_, &db_);
  team_.shift_ended_.notify_all();
  // Repeated, since a cancel misses a query that is just about to start.
  while (team_.failed_ && !team_.working_.empty()) {
    for (connection* other : team_.working_) other->cancel();
    team_.shift_ended_.wait_for(lock, std::chrono::milliseconds{50});
  }
}

void crew::fail() noexcept {
  const std::lock_guard lock{mutex_};
  if (!first_failure_) first_failure_ = std::current_exception();
  failed_ = true;
}

void crew::check() const {
  if (failed_) throw error{"another of the job's connections failed"};
}

void crew::dismiss() noexcept {
  {
    const std::lock_guard lock{mutex_};
    finishing_ = true;
    // A pooler need not answer a cancel for a client in its queue.
    for (const int socket : waiting_sockets_) io::hang_up(socket);
  }
  for (std::thread& each : threads_) each.join();
  threads_.clear();
}

void crew::finish() {
  dismiss();
  if (first_failure_) std::rethrow_exception(first_failure_);
}

}  // namespace pgflume::transfer
