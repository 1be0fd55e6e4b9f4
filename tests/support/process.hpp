#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdio>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace pgflume::test {

inline constexpr std::chrono::seconds default_process_limit{120};

struct process_options {
  /// Added to this program's own variables.
  std::map<std::string, std::string> environment{};
  /// The whole of standard input.
  std::string input{};
};

struct process_result {
  /// As a shell reports it: the exit status, or 128 plus `signal`.
  int status = 0;
  /// The signal that killed it, or 0.
  int signal = 0;
  std::string out;
  std::string err;
};

/// A running program, in a session of its own and so without a terminal. Its standard streams are
/// regular files, so it never blocks on them: for a pipe, run it under `bash -c`.
class process {
 public:
  /// Looks `arguments[0]` up in PATH. Throws if it cannot be started.
  explicit process(std::vector<std::string> arguments, const process_options& options = {});
  process(const process&) = delete;
  process& operator=(const process&) = delete;
  /// Kills it and its children, unless it was waited for.
  ~process();

  pid_t id() const { return id_; }
  bool running();
  void signal(int number) const;
  /// What it has written so far.
  std::string out() const;
  std::string err() const;

  /// Throws if it is still running after `limit`.
  process_result wait(std::chrono::milliseconds limit = default_process_limit);

 private:
  struct file_closer {
    void operator()(std::FILE* stream) const { std::fclose(stream); }
  };
  using file = std::unique_ptr<std::FILE, file_closer>;
  static file unnamed_file();

  std::string name_;
  file out_ = unnamed_file();
  file err_ = unnamed_file();
  pid_t id_ = 0;
  bool reaped_ = false;
  int wait_status_ = 0;
};

/// Runs a program to its end.
process_result run(std::vector<std::string> arguments, const process_options& options = {});

/// A program's standard output. Throws, with its standard error, unless it exits with 0.
std::string output_of(std::vector<std::string> arguments, const process_options& options = {});

}  // namespace pgflume::test
