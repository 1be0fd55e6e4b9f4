#include <pgflume/detail/listener_policy.hpp>

#include <algorithm>
#include <random>
#include <utility>

#include <pgflume/error.hpp>
#include <pgflume/identifier.hpp>

namespace pgflume::detail {

listener_policy::listener_policy(std::string conninfo, const std::vector<std::string>& channels,
                                 listener_options options)
    : conninfo_(std::move(conninfo)), options_(std::move(options)) {
  if (channels.empty()) throw usage_error{"a listener needs at least one channel"};
  for (const std::string& channel : channels) {
    listen_sql_ += "listen " + quote_identifier(channel) + ';';
  }
  for (std::chrono::milliseconds* time : {&options_.check_interval, &options_.answer_timeout,
                                          &options_.first_pause, &options_.longest_pause}) {
    if (time->count() <= 0) throw usage_error{"each time in listener_options must be positive"};
    // A caller may write `milliseconds::max()` for "never", which would overflow a deadline.
    *time = std::min<std::chrono::milliseconds>(*time, std::chrono::years{10});
  }
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(options_.answer_timeout);
  options_.connection.default_keywords.emplace("connect_timeout", std::to_string(seconds.count()));
}

query listener_policy::script() const {
  return query{step_ == listener_step::listen ? listen_sql_ : "select"}.with_timeout(
      options_.answer_timeout);
}

std::chrono::milliseconds listener_policy::time_left() const noexcept {
  const auto left = step_end_ - std::chrono::steady_clock::now();
  return std::max(std::chrono::ceil<std::chrono::milliseconds>(left), std::chrono::milliseconds{});
}

std::optional<listener_event> listener_policy::succeeded(std::optional<notification> received) {
  switch (step_) {
    case listener_step::pause:
      step_ = listener_step::connect;
      break;
    case listener_step::connect:
      step_ = listener_step::listen;
      break;
    case listener_step::listen:
      pause_bound_ = {};
      begin(listener_step::wait, options_.check_interval);
      return listener_event{.kind = listener_event_kind::listening};
    case listener_step::wait:
      if (!received) {
        step_ = listener_step::check;
        break;
      }
      begin(listener_step::wait, options_.check_interval);
      return listener_event{.kind = listener_event_kind::notified,
                            .received = std::move(*received)};
    case listener_step::check:
      begin(listener_step::wait, options_.check_interval);
      break;
  }
  return std::nullopt;
}

listener_event listener_policy::failed(const std::exception_ptr& failure) {
  pause_bound_ = std::min(std::max(2 * pause_bound_, options_.first_pause), options_.longest_pause);
  // The randomness keeps the listeners of a restarted server from all coming back at once.
  std::random_device random;
  const std::chrono::milliseconds pause{
      std::uniform_int_distribution{(pause_bound_.count() + 1) / 2, pause_bound_.count()}(random)};
  begin(listener_step::pause, pause);
  try {
    std::rethrow_exception(failure);
  } catch (const error& cause) {
    return {.kind = listener_event_kind::failed,
            .error = failure,
            .reason = cause.what(),
            .pause = pause};
  }
}

void listener_policy::begin(listener_step timed, std::chrono::milliseconds length) noexcept {
  step_ = timed;
  step_end_ = std::chrono::steady_clock::now() + length;
}

}  // namespace pgflume::detail
