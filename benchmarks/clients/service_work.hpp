#pragma once

// The work of the service clients. Their SQL reads one row of `indexed` by the key `$1`.

#include <cstdint>
#include <future>
#include <iostream>
#include <string>
#include <vector>

#include "client.hpp"

namespace bench {

constexpr std::size_t pool_size = 4;
constexpr std::size_t pipeline_length = 100;

/// Scattered, and within the table at a scale of 0.001.
inline std::int64_t key_number(std::uint64_t number) {
  return static_cast<std::int64_t>(1 + number * 7919 % 1500);
}

/// In the mode `pipeline-differing`, no two of them return the same columns.
inline std::vector<std::string> different_statements(const job& work) {
  std::vector<std::string> all;
  for (std::size_t at = 0; at < pipeline_length; ++at) {
    const std::string number = std::to_string(at);
    std::string sql = work.sql;
    if (work.mode == "pipeline-differing") sql.insert(sql.find('*'), "id as id_" + number + ", ");
    all.push_back(sql.append(" and id > -").append(number));
  }
  return all;
}

/// Has 8 threads share `work.repeat` look-ups, by calls of `look_up(key, digest)`.
template <class LookUp>
void report_look_ups(const job& work, LookUp look_up) {
  constexpr std::uint64_t threads = 8;
  const std::uint64_t share = work.repeat / threads;
  std::vector<std::future<full_hash>> running;
  for (std::uint64_t thread = 0; thread < threads; ++thread) {
    running.push_back(std::async(std::launch::async, [=] {
      full_hash digest;
      for (std::uint64_t at = thread * share; at < (thread + 1) * share; ++at) {
        look_up(key_number(at), digest);
      }
      return digest;
    }));
  }
  std::uint64_t rows = 0;
  std::uint64_t hashes = 0;
  for (std::future<full_hash>& each : running) {
    const full_hash digest = each.get();
    rows += digest.rows();
    hashes += digest.value();
  }
  std::cout << R"({"rows": )" << rows << R"(, "digest": )" << hashes << "}\n";
}

}  // namespace bench
