#include "io/background.hpp"

#include <openssl/crypto.h>
#include <pthread.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <string>
#include <system_error>
#include <thread>
#include <utility>

#include <pgflume/error.hpp>

namespace pgflume::io {
namespace {

// A new thread inherits its creator's mask.
class blocked_signals {
 public:
  blocked_signals() noexcept {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous_);
  }
  blocked_signals(const blocked_signals&) = delete;
  blocked_signals& operator=(const blocked_signals&) = delete;
  ~blocked_signals() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

using namespace std::chrono_literals;
using std::chrono::steady_clock;

// No mutex: this outlives static destructors, and a forked child may exit too.
std::atomic<int> running{0};
std::atomic<bool> exiting{false};

// OpenSSL frees its tables at exit, under any thread that is in a TLS handshake. One that takes
// longer than this is waiting for the network.
void wait_for_threads() {
  exiting = true;
  const auto limit = steady_clock::now() + 1s;
  while (running > 0 && steady_clock::now() < limit) std::this_thread::sleep_for(1ms);
}

// Exit handlers run in reverse, so OpenSSL must have registered its own first.
int register_exit_handler() {
  ::pthread_atfork(nullptr, nullptr, [] { running = 0; });  // A child has none of the threads.
  OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CRYPTO_STRINGS, nullptr);
  return std::atexit(wait_for_threads);
}

}  // namespace

std::thread start_thread(std::function<void()> work) {
  const blocked_signals blocked;
  return std::thread{std::move(work)};
}

void run_in_background(std::function<void()> work) {
  [[maybe_unused]] static const int registered = register_exit_handler();
  const blocked_signals blocked;
  ++running;
  try {
    std::thread{[work = std::move(work)]() mutable {
      work();
      work = nullptr;
      OPENSSL_thread_stop();
      --running;
    }}.detach();
  } catch (...) {
    --running;
    throw;
  }
}

void run_login_in_background(std::function<void()> work) {
  try {
    run_in_background(std::move(work));
  } catch (const std::system_error& cause) {
    throw connect_error{std::string{"cannot start a thread to connect: "} + cause.what()};
  }
}

bool pause_in_background(std::chrono::milliseconds length) {
  const auto end = steady_clock::now() + length;
  while (!exiting && steady_clock::now() < end) std::this_thread::sleep_for(10ms);
  return !exiting;
}

}  // namespace pgflume::io
