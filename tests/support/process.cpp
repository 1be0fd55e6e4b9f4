#include "support/process.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <stdexcept>
#include <string_view>
#include <system_error>
#include <utility>

#include "support/eventually.hpp"

namespace pgflume::test {
namespace {

[[noreturn]] void fail(int code, const std::string& action) {
  throw std::system_error{code, std::generic_category(), action};
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& additions) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!additions.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : additions) entries.emplace_back(name + '=').append(value);
  return entries;
}

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

pid_t spawn(std::vector<std::string> arguments, std::vector<std::string> environment,
            const std::array<std::FILE*, 3>& streams) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int target = 0;
  for (std::FILE* stream : streams) {
    posix_spawn_file_actions_adddup2(&actions, fileno(stream), target++);
  }
  // An inherited socket would keep a connection open after the test closed it.
  posix_spawn_file_actions_addclosefrom_np(&actions, target);

  // A shell makes its background jobs ignore SIGINT, and their children would inherit that.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

  pid_t id = 0;
  const int code =
      posix_spawnp(&id, arguments.front().c_str(), &actions, &attributes,
                   null_terminated(arguments).data(), null_terminated(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0) fail(code, "cannot run " + arguments.front());
  return id;
}

// Reads by offset, because the child shares the file's position.
std::string contents(std::FILE* stream) {
  std::string text;
  std::array<char, 65536> block{};
  while (true) {
    const ssize_t count =
        pread(fileno(stream), block.data(), block.size(), static_cast<off_t>(text.size()));
    if (count < 0) fail(errno, "cannot read a program's output");
    if (count == 0) return text;
    text.append(block.data(), static_cast<std::size_t>(count));
  }
}

}  // namespace

process::file process::unnamed_file() {
  file stream{std::tmpfile()};
  if (!stream) fail(errno, "cannot make a temporary file");
  return stream;
}

process::process(std::vector<std::string> arguments, const process_options& options)
    : name_(arguments.at(0)) {
  const file in = unnamed_file();
  const std::string_view input = options.input;
  if (pwrite(fileno(in.get()), input.data(), input.size(), 0) != std::ssize(input)) {
    fail(errno, "cannot write the input of " + name_);
  }
  id_ = spawn(std::move(arguments), environment_with(options.environment),
              {in.get(), out_.get(), err_.get()});
}

process::~process() {
  if (reaped_) return;
  kill(-id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

bool process::running() {
  if (!reaped_) reaped_ = waitpid(id_, &wait_status_, WNOHANG) == id_;
  return !reaped_;
}

void process::signal(int number) const {
  if (!reaped_) kill(id_, number);
}

std::string process::out() const { return contents(out_.get()); }
std::string process::err() const { return contents(err_.get()); }

process_result process::wait(std::chrono::milliseconds limit) {
  if (!eventually([this] { return !running(); }, limit)) {
    throw std::runtime_error{name_ + " is still running after " + std::to_string(limit.count()) +
                             " ms: " + err()};
  }
  const int killer = WIFSIGNALED(wait_status_) ? WTERMSIG(wait_status_) : 0;
  return {killer != 0 ? 128 + killer : WEXITSTATUS(wait_status_), killer, out(), err()};
}

process_result run(std::vector<std::string> arguments, const process_options& options) {
  return process{std::move(arguments), options}.wait();
}

std::string output_of(std::vector<std::string> arguments, const process_options& options) {
  const std::string name = arguments.at(0);
  process_result result = run(std::move(arguments), options);
  if (result.status != 0) {
    throw std::runtime_error{name + " ended with status " + std::to_string(result.status) + ": " +
                             result.err};
  }
  return std::move(result.out);
}

}  // namespace pgflume::test
