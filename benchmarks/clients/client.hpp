#pragma once

// What the client programs share: `PROGRAM MODE CONNINFO SQL [OPTION...]`, and one line of JSON as
// the report.

#include <cstdlib>
#include <exception>
#include <iostream>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "digest.hpp"

namespace bench {

struct job {
  std::string mode;
  std::string conninfo;
  std::string sql;
  bool verify = false;
  /// How often to run the query on the one connection.
  unsigned long repeat = 1;
  /// For clients on an event loop: how many connections run the query at once, and whether a timer
  /// ticks beside them.
  unsigned long streams = 1;
  bool timer = false;
  /// For `libpq_typed`, with `verify`: the order of the rows does not count.
  bool any_order = false;
};

inline job parse_job(std::span<char*> arguments) {
  const std::string usage =
      "usage: MODE CONNINFO SQL [--verify] [--any-order] [--repeat N] [--streams N] [--timer]";
  if (arguments.size() < 3) throw std::invalid_argument{usage};
  job parsed{.mode = arguments[0], .conninfo = arguments[1], .sql = arguments[2]};
  for (std::size_t at = 3; at < arguments.size(); ++at) {
    const std::string_view option = arguments[at];
    if (option == "--verify") {
      parsed.verify = true;
    } else if (option == "--any-order") {
      parsed.any_order = true;
    } else if (option == "--repeat" && at + 1 < arguments.size()) {
      parsed.repeat = std::stoul(arguments[++at]);
    } else if (option == "--streams" && at + 1 < arguments.size()) {
      parsed.streams = std::stoul(arguments[++at]);
    } else if (option == "--timer") {
      parsed.timer = true;
    } else {
      throw std::invalid_argument{usage};
    }
  }
  return parsed;
}

[[noreturn]] inline void reject_mode(const job& work) {
  throw std::invalid_argument{"no such mode: " + work.mode};
}

/// Calls `run(job)` and turns an exception into a message and an exit status.
template <class Run>
int client_main(int argc, char** argv, Run run) {
  try {
    run(parse_job({argv + 1, argv + argc}));
    return EXIT_SUCCESS;
  } catch (const std::exception& failure) {
    std::cerr << argv[0] << ": " << failure.what() << '\n';
    return EXIT_FAILURE;
  }
}

inline void print_digest(std::uint64_t rows, std::uint64_t value) {
  std::cout << R"({"rows": )" << rows << R"(, "digest": )" << value << "}\n";
}

/// Calls `read(digest)` once a repetition, with the digest that the job asks for, and prints it.
template <class Hash = full_hash, class Read>
void report_digest(const job& work, Read read) {
  const auto report = [&](auto digest) {
    for (unsigned long round = 0; round < work.repeat; ++round) read(digest);
    print_digest(digest.rows(), digest.value());
  };
  if (work.verify) {
    report(Hash{});
  } else {
    report(checksum{});
  }
}

}  // namespace bench
