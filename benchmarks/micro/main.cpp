#include <benchmark/benchmark.h>

#include <cstdlib>
#include <deque>
#include <exception>
#include <filesystem>
#include <iostream>
#include <set>
#include <stdexcept>

#include "recording.hpp"

namespace {

void run_on(const std::filesystem::path& folder) {
  std::set<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator{folder}) {
    if (entry.path().extension() == ".wire") files.insert(entry.path());
  }
  if (files.empty()) throw std::runtime_error{"no *.wire recording in " + folder.string()};

  // The benchmarks refer to their recordings, which a deque never moves.
  std::deque<bench::recording> recordings;
  for (const auto& file : files) bench::register_benchmarks(recordings.emplace_back(file));
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (argc != 2) {
    throw std::invalid_argument{"give a folder of recordings, as `scripts/bench micro` does"};
  }
  run_on(argv[1]);
  return EXIT_SUCCESS;
} catch (const std::exception& failure) {
  std::cerr << argv[0] << ": " << failure.what() << '\n';
  return EXIT_FAILURE;
}
