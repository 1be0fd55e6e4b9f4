#include "faults/fixture.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <random>

#include <pgflume/pgflume.hpp>

#include "support/server.hpp"

namespace pgflume::test {

std::vector<std::size_t> fault_points(std::size_t total, std::size_t budget) {
  if (const char* more = std::getenv("PGFLUME_EVERY_FAULT"); more && total <= std::stoull(more)) {
    budget = total;
  }
  std::vector<std::size_t> points(std::min(total, budget));
  std::iota(points.begin(), points.end(), 0);
  if (total <= budget) return points;
  std::mt19937_64 random{total};
  for (std::size_t& point : points) point = point < 2 ? point * (total - 1) : random() % total;
  return points;
}

std::size_t open_descriptors() {
  const std::filesystem::directory_iterator entries{"/proc/self/fd"};
  return static_cast<std::size_t>(std::distance(begin(entries), end(entries)));
}

std::size_t own_status(const std::string& name) {
  const std::string status = read_file("/proc/self/status");
  return std::stoull(status.substr(status.find('\n' + name + ':') + name.size() + 2));
}

fault_fixture::fault_fixture() : observer_(shared_server().conninfo()) {
  observer_.execute_script("drop table if exists loaded; create table loaded (id int8, name text)");
}

connection& fault_fixture::observer() {
  if (!observer_.is_open()) observer_ = connection{shared_server().conninfo()};
  return observer_;
}

std::int64_t fault_fixture::take_loaded() {
  const summary deleted = observer().execute_script(
      "set local lock_timeout = '60s'; lock table loaded; delete from loaded");
  return static_cast<std::int64_t>(deleted.rows);
}

std::int64_t fault_fixture::sessions(const std::string& name, const std::string& state) {
  return observer().fetch_value<std::int64_t>(
      {"select count(*) from pg_stat_activity where application_name = $1 "
       "and concat(state, ' ', query) ilike $2",
       name, state});
}

std::vector<std::string> fault_fixture::rowdump(const std::string& conninfo,
                                                const std::string& sql) const {
  return {PGFLUME_ROWDUMP, "-q", "-d", conninfo, "-c", sql, "-o", output()};
}

std::vector<std::string> fault_fixture::rowload(const std::string& conninfo) const {
  return {PGFLUME_ROWLOAD, "-q", "-d", conninfo, "-t", "loaded", inputs_ / "in.csv"};
}

void fault_fixture::write_input(std::int64_t rows) const {
  std::string text;
  for (std::int64_t id = 1; id <= rows; ++id) text += std::to_string(id) + ",bolt\n";
  write_file(inputs_ / "in.csv", text);
}

process_options with_failing_new(const std::string& variable, std::size_t value) {
  const char* given = std::getenv("ASAN_OPTIONS");
  return {.environment = {{"LD_PRELOAD", PGFLUME_FAILING_NEW},
                          {"ASAN_OPTIONS", (given != nullptr ? given : "") +
                                               std::string{":verify_asan_link_order=0"}},
                          {variable, std::to_string(value)}}};
}

}  // namespace pgflume::test
