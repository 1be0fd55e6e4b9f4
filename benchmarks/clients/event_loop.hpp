#pragma once

// What the Asio clients share: many streams on one thread, and a timer that ticks beside them.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <deque>
#include <iostream>
#include <stdexcept>
#include <utility>
#include <vector>

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>

#include "client.hpp"

namespace bench {

namespace asio = boost::asio;

/// Stands for the rest of a service: sleeps a millisecond at a time, and notes how late it wakes.
class ticker {
 public:
  explicit ticker(asio::io_context& loop) : timer_(loop) {}

  void tick_while(const std::size_t& running) {
    timer_.expires_after(std::chrono::milliseconds{1});
    timer_.async_wait([this, &running](boost::system::error_code /*never*/) {
      delays_.emplace_back(std::chrono::steady_clock::now() - timer_.expiry());
      if (running > 0) tick_while(running);
    });
  }

  double p99_seconds() {
    std::sort(delays_.begin(), delays_.end());
    return delays_.at(delays_.size() * 99 / 100).count();
  }

 private:
  asio::steady_timer timer_;
  std::vector<std::chrono::duration<double>> delays_;
};

template <class Stream, class Digest>
void run_streams_with(const job& work) {
  asio::io_context loop{1};
  std::deque<Stream> streams;
  for (std::size_t made = 0; made < work.streams; ++made) streams.emplace_back(loop, work);
  loop.run();
  loop.restart();

  std::vector<Digest> digests(streams.size());
  std::size_t running = streams.size();
  for (std::size_t at = 0; at < streams.size(); ++at) streams[at].start(digests[at], running);
  ticker timer{loop};
  if (work.timer) timer.tick_while(running);
  loop.run();

  const Digest& first = digests.at(0);
  for (const Digest& other : digests) {
    if (other.rows() != first.rows() || other.value() != first.value())
      throw std::runtime_error{"the streams disagree"};
  }
  std::cout << R"({"rows": )" << first.rows() << R"(, "digest": )" << first.value();
  if (work.timer) std::cout << R"(, "timer_delay": )" << timer.p99_seconds();
  std::cout << "}\n";
}

/// Connects each `Stream{loop, job}`, then has all `start(digest, running)`, and each count
/// `running` down at its end. They all run one query, so it prints the digest that they agree on.
template <template <class> class Stream>
void run_streams(const job& work) {
  if (work.verify) {
    run_streams_with<Stream<full_hash>, full_hash>(work);
  } else {
    run_streams_with<Stream<checksum>, checksum>(work);
  }
}

}  // namespace bench
