#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <pgflume/connection.hpp>

#include "support/files.hpp"
#include "support/process.hpp"

namespace pgflume::test {

/// Where to put a fault, from 0 up to `total`: everywhere if that is at most `budget` places or if
/// PGFLUME_EVERY_FAULT allows as many, and otherwise at both ends and at seeded random places.
std::vector<std::size_t> fault_points(std::size_t total, std::size_t budget);

inline bool says(const process_result& ended, std::string_view words) {
  return ended.err.find(words) != std::string::npos;
}

std::size_t open_descriptors();
/// A number from /proc/self/status, such as "Threads" or "VmRSS".
std::size_t own_status(const std::string& name);

/// Sends a row each millisecond or so, for ever.
inline constexpr const char* endless_query =
    "select repeat('x', 9000), pg_sleep(0.001 + 0 * generate_series(1, 1000000000))";

/// The empty table `loaded (id, name)` on the shared server, and files for the programs.
class fault_fixture {
 public:
  fault_fixture();

  /// Waits for every load to end, then counts the table's rows and deletes them.
  std::int64_t take_loaded();
  /// How many sessions have this `application_name`, and are in this state.
  std::int64_t sessions(const std::string& name, const std::string& state = "%");

  /// Dumps to `output()`.
  std::vector<std::string> rowdump(const std::string& conninfo, const std::string& sql) const;
  /// Loads the file that `write_input` made.
  std::vector<std::string> rowload(const std::string& conninfo) const;
  void write_input(std::int64_t rows) const;
  std::filesystem::path output() const { return outputs_ / "out.tsv"; }
  /// Whether a dump has left nothing behind, under any name.
  bool has_no_output() const { return std::filesystem::is_empty(outputs_.path()); }

  /// A connection that is never disturbed, but by a restart.
  connection& observer();

 private:
  connection observer_;
  temp_directory inputs_;
  temp_directory outputs_;
};

/// Runs a program with preload.cpp, and with this variable of its.
process_options with_failing_new(const std::string& variable = "PGFLUME_UNUSED",
                                 std::size_t value = 0);

}  // namespace pgflume::test
