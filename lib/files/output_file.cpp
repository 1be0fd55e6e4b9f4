// Writes a regular file by way of a staged one, and a pipe or a device in place.
#include <pgflume/output_file.hpp>

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <chrono>
#include <climits>
#include <optional>

#include "base/file_descriptor.hpp"
#include "files/dump_mark.hpp"
#include "files/kill_guard.hpp"
#include "files/paths.hpp"
#include "files/staged_file.hpp"
#include "format/write/failed_ending.hpp"

namespace pgflume {
namespace {

namespace fs = std::filesystem;

// Gives the N of /dev/fd/N, under any name of that directory.
std::optional<int> descriptor_named_by(const fs::path& path) {
  std::error_code absent;
  if (!fs::equivalent(path.parent_path(), "/dev/fd", absent)) return std::nullopt;
  const std::string digits = path.filename();
  const char* const end = digits.data() + digits.size();
  int number = 0;
  const auto parsed = std::from_chars(digits.data(), end, number);
  if (parsed.ec != std::errc{} || parsed.ptr != end) return std::nullopt;
  return number;
}

// Unlike fs::canonical, this reaches a file that is yet to exist, and stops at a descriptor.
fs::path follow_links(fs::path path) {
  constexpr int most_links = 40;
  for (int links = 0; !descriptor_named_by(path) && fs::is_symlink(path); ++links) {
    if (links == most_links) throw std::system_error{ELOOP, std::generic_category()};
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

// Opening the name again would lose the descriptor's offset and its append mode.
file_descriptor duplicate_for_writing(int descriptor) {
  if ((checked(::fcntl(descriptor, F_GETFL)) & O_ACCMODE) == O_RDONLY) {
    throw std::system_error{EBADF, std::generic_category()};
  }
  return file_descriptor{checked(::fcntl(descriptor, F_DUPFD_CLOEXEC, 0))};
}

// A larger pipe takes the bytes at once, and keeps them for a reader that has stalled.
void widen_pipe(int descriptor) noexcept {
  constexpr int most_for_any_user = 1 << 20;
  const int size = ::fcntl(descriptor, F_GETPIPE_SZ);
  if (size > 0)
    ::fcntl(descriptor, F_SETPIPE_SZ, size < most_for_any_user ? most_for_any_user : 2 * size);
}

// Writes a failed stream's last bytes, though the pipe be full. Once `failure` is set, it gives up
// on a reader who makes no room for three seconds. Returns whether all was written.
bool write_last(int descriptor, std::string_view bytes, const std::atomic<int>& failure) noexcept {
  using clock = std::chrono::steady_clock;
  constexpr std::chrono::seconds patience{3};
  constexpr int poll_ms = 50;
  widen_pipe(descriptor);
  for (clock::time_point since = clock::now(); !bytes.empty();) {
    pollfd output{descriptor, POLLOUT, 0};
    if (::poll(&output, 1, poll_ms) <= 0) {
      if (failure != 0 && clock::now() - since > patience) return false;
      continue;
    }
    if (output.revents != POLLOUT) return false;  // The reader has left.
    // A pipe that polls as writable takes this much without blocking.
    const ssize_t written =
        ::write(descriptor, bytes.data(), std::min<std::size_t>(bytes.size(), PIPE_BUF));
    if (written < 0 && errno != EINTR && errno != EAGAIN) return false;
    if (written <= 0) continue;
    bytes.remove_prefix(static_cast<std::size_t>(written));
    since = clock::now();
  }
  return true;
}

mode_t type_of_file(int descriptor) {
  struct stat status {};
  checked(::fstat(descriptor, &status));
  return status.st_mode & S_IFMT;
}

// A pipe takes a little output even if its reader never gets to it. Gives false after a short wait
// if some is still unread.
bool is_pipe_drained(int descriptor) {
  constexpr int poll_ms = 2;
  pollfd output{descriptor, 0, 0};
  const bool has_no_reader = ::poll(&output, 1, poll_ms) > 0;
  int unread = 0;
  checked(::ioctl(descriptor, FIONREAD, &unread));
  if (unread > 0 && has_no_reader) throw std::system_error{EPIPE, std::generic_category()};
  return unread == 0;
}

}  // namespace

struct output_file::state {
  void open(const fs::path& name) {
    const fs::path target = follow_links(fs::absolute(name));
    if (const std::optional<int> descriptor = descriptor_named_by(target)) {
      in_place = duplicate_for_writing(*descriptor);
    } else if (fs::exists(target) && !fs::is_regular_file(target)) {
      in_place = file_descriptor{checked(::open(target.c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC))};
    } else {
      staged.emplace(target);
    }
  }

  // Runs a step of the work. Its failure gets the file's name, and fails all later steps.
  template <class Step>
  void attempt(const char* verb, Step step) {
    try {
      if (const int earlier = failure; earlier != 0 && !(earlier == ECANCELED && is_kept())) {
        throw std::system_error{earlier, std::generic_category()};
      }
      step();
    } catch (const std::system_error& cause) {
      failure = cause.code().value();
      const std::string kept = is_kept() ? " (" + where_kept() + ')' : "";
      throw file_error{std::string{"cannot "} + verb + ' ' + label + kept, cause.code()};
    }
  }

  bool is_kept() const noexcept { return staged && staged->is_kept(); }

  std::string where_kept() const {
    if (!staged) return "all the rows were written to " + label;
    return std::string{"the rows are kept in \""}.append(staged->interim_name().string()) + '"';
  }

  void sync() {
    bool is_drained = false;
    while (!is_drained) {
      attempt("finish writing", [&] {
        staged ? staged->keep() : files::sync_to_disk(in_place.number());
        is_drained = staged || type_of_file(in_place.number()) != S_IFIFO ||
                     is_pipe_drained(in_place.number());
      });
    }
  }

  std::string label;
  file_descriptor in_place;
  std::optional<files::staged_file> staged;
  std::atomic<int> failure = 0;
  /// What the first write that failed in place left undone, unless that was very much.
  std::optional<std::string> unwritten;
  std::optional<files::kill_guard> guard;
  bool guards_only_start = false;
};

output_file::output_file(const fs::path& name) : state_(std::make_unique<state>()) {
  files::check_is_local(name);
  state_->label = '"' + name.string() + '"';
  state_->attempt("create", [&] { state_->open(name); });
  files::mark_as_dump(native_handle());
}

output_file::output_file(std::unique_ptr<state> opened) noexcept : state_(std::move(opened)) {}

output_file output_file::standard_output() {
  auto opened = std::make_unique<state>();
  opened->label = "standard output";
  opened->attempt("write to", [&] { opened->in_place = duplicate_for_writing(STDOUT_FILENO); });
  files::mark_as_dump(opened->in_place.number());
  return output_file{std::move(opened)};
}

output_file::~output_file() = default;

void output_file::write(std::string_view bytes) try {
  while (!bytes.empty()) {
    state_->attempt("write to", [&] {
      const ssize_t written = ::write(native_handle(), bytes.data(), bytes.size());
      if (written >= 0) {
        bytes.remove_prefix(static_cast<std::size_t>(written));
        if (state_->guards_only_start) state_->guard.reset();
      } else if (errno == EAGAIN) {  // An inherited descriptor may be non-blocking.
        pollfd writable{native_handle(), POLLOUT, 0};
        ::poll(&writable, 1, -1);
      } else if (errno != EINTR) {
        checked(-1);
      }
    });
  }
} catch (const file_error&) {
  if (is_in_place() && !state_->unwritten) {
    state_->unwritten =
        bytes.size() <= format::largest_completed_write ? bytes : std::string_view{};
  }
  throw;
}

void output_file::abandon(std::string_view ending) noexcept {
  const int descriptor = state_->in_place.number();
  if (!state_->in_place.is_open() || ::isatty(descriptor) == 1) return;
  std::string rest;
  if (state_->unwritten) rest.swap(*state_->unwritten);
  if (write_last(descriptor, rest, state_->failure)) {
    write_last(descriptor, ending, state_->failure);
  }
  state_->guard.reset();
}

void output_file::sync_then(const std::function<void()>& commit) {
  const bool holds_earlier_commit = state_->is_kept();
  state_->sync();
  // A kill must no longer spoil the output, which may soon be the only copy of its rows.
  state_->guard.reset();
  try {
    commit();
  } catch (const commit_unknown_error& cause) {
    throw commit_unknown_error{message_of(cause) + ("; " + state_->where_kept())};
  } catch (...) {
    if (state_->staged && !holds_earlier_commit) state_->staged->stop_keeping();
    throw;
  }
}

void output_file::guard_against_kill(const format_options& options, compression packing) {
  const int descriptor = native_handle();
  state_->attempt("guard", [&] {
    if (!is_in_place() || type_of_file(descriptor) == S_IFCHR) return;
    // Once it has begun, such a stream shows by itself that it was cut. More bytes might fill the
    // gap in an Arrow stream's last message.
    state_->guards_only_start = packing != compression::none || is_columnar(options.format);
    // The guard cannot know whether a header line is still to come, so it acts as if one were.
    const std::string ending = format::failed_ending(options, true);
    state_->guard.emplace(descriptor, [&] { write_last(descriptor, ending, state_->failure); });
  });
}

void output_file::commit() {
  if (has_unfinished_writer()) {
    throw usage_error{
        "cannot commit " + state_->label +
        " after a failed export, or before the finish() of its row_writer or compressing_sink"};
  }
  state_->attempt("finish writing", [&] {
    state_->guard.reset();
    state_->staged ? state_->staged->publish() : state_->in_place.close();
  });
}

void output_file::cancel() noexcept { state_->failure = ECANCELED; }

bool output_file::is_in_place() const noexcept { return !state_->staged; }

int output_file::native_handle() const noexcept {
  return state_->staged ? state_->staged->descriptor() : state_->in_place.number();
}

}  // namespace pgflume
