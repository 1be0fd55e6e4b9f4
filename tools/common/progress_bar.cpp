#include "common/progress_bar.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <string_view>

#include "common/console.hpp"
#include "common/units.hpp"

namespace pgflume::tools {
namespace {

constexpr std::chrono::milliseconds redraw_interval{250};

bool can_redraw() {
  const char* const kind = std::getenv("TERM");
  return ::isatty(STDERR_FILENO) == 1 && (kind == nullptr || std::string_view{kind} != "dumb");
}

bool is_in_background() {
  const pid_t foreground = ::tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != ::getpgrp();
}

// A line that wraps cannot be erased, so the last column stays free.
std::size_t usable_width() {
  winsize size{};
  if (::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) size.ws_col = 80;
  return size.ws_col - 1U;
}

std::string progress_line(const job_stats& now, std::size_t width) {
  std::string line = count_of(now.rows, "row") + "  " + as_rate(now.bytes, now.elapsed) + "  " +
                     as_clock(now.elapsed);
  // An estimate that the rows have passed says nothing any more.
  const std::uint64_t expected = now.expected_rows.value_or(0);
  if (now.rows > 0 && now.rows <= expected) {
    const double share = static_cast<double>(now.rows) / static_cast<double>(expected);
    line += "  about " + as_clock(now.elapsed * (1 / share - 1)) + " left";
    constexpr std::size_t cells = 20;
    std::string bar(static_cast<std::size_t>(share * cells), '#');
    bar.resize(cells, '.');
    bar = '[' + bar + "] " + std::to_string(static_cast<int>(share * 100)) + "%  ";
    if (bar.size() + line.size() <= width) line = bar + line;
  }
  line.resize(std::min(line.size(), width));
  return line;
}

}  // namespace

progress_bar::progress_bar(const job_monitor& monitor) {
  if (can_redraw()) thread_ = std::thread{[this, &monitor] { redraw_until_done(monitor); }};
}

progress_bar::~progress_bar() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock{mutex_};
    is_done_ = true;
  }
  ended_.notify_one();
  thread_.join();
}

void progress_bar::redraw_until_done(const job_monitor& monitor) {
  std::unique_lock lock{mutex_};
  while (!ended_.wait_for(lock, redraw_interval, [this] { return is_done_; })) {
    show_status(is_in_background() ? "" : progress_line(monitor.stats(), usable_width()));
  }
  show_status("");
}

}  // namespace pgflume::tools
