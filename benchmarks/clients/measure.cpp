// `measure REPORT PROGRAM [ARGUMENT...]` runs a program and writes what it cost to REPORT, as JSON.
//
// A process's peak memory starts at its parent's size, so the parent must be this small program
// rather than the Python interpreter.

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

namespace {

double seconds(timeval time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

int failure(const char* what) {
  std::perror(what);
  return EXIT_FAILURE;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) {
    std::fputs("usage: measure REPORT PROGRAM [ARGUMENT...]\n", stderr);
    return EXIT_FAILURE;
  }

  const auto start = std::chrono::steady_clock::now();
  const pid_t child = fork();
  if (child < 0) return failure("fork");
  if (child == 0) {
    execvp(argv[2], argv + 2);
    _exit(failure(argv[2]));
  }
  int status = 0;
  rusage usage{};
  if (wait4(child, &status, 0, &usage) < 0) return failure("wait4");
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;

  std::FILE* report = std::fopen(argv[1], "w");
  if (report == nullptr) return failure(argv[1]);
  std::fprintf(report, R"({"user": %f, "cpu": %f, "wall": %f, "memory": %ld, "switches": %ld})",
               seconds(usage.ru_utime), seconds(usage.ru_utime) + seconds(usage.ru_stime),
               wall.count(), usage.ru_maxrss * 1024, usage.ru_nvcsw + usage.ru_nivcsw);
  if (std::fclose(report) != 0) return failure(argv[1]);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
