#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <pgflume/table_export.hpp>

#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/eventually.hpp"
#include "support/server.hpp"
#include "support/server_version.hpp"

namespace pgflume::test {

inline std::vector<std::string> sorted_lines(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream{text};
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  std::sort(lines.begin(), lines.end());
  return lines;
}

/// A schema of its own with the table `item`, and an export that can be disturbed as it runs.
class parallel_fixture : public byte_sink {
 public:
  static constexpr int item_rows = 20000;

  parallel_fixture() {
    admin.execute_script(
        "create schema parallel; create table item with (autovacuum_enabled = off) as "
        "select id, md5(id::text) as name, timestamptz '2020-01-01' + id * interval '1 hour' as at "
        "from generate_series(1, 20000) as id");
    options.jobs = 3;
    options.each.monitor = &monitor;
  }
  ~parallel_fixture() override { admin.execute("drop schema parallel cascade"); }

  /// The first connection of each export is named "leader", and the others "worker".
  connector connect(std::string extra = {}) {
    connections = 0;
    return [this, extra = std::move(extra)] {
      const char* name =
          connections++ == 0 ? " application_name=leader " : " application_name=worker ";
      return connection{conninfo + name + extra};
    };
  }

  std::string run(const table_selection& table, const std::string& extra = {}) {
    output.clear();
    stats = export_table(connect(extra), table, *this, options);
    return output;
  }

  void write(std::string_view bytes) override {
    if (meanwhile) std::exchange(meanwhile, {})();
    output += bytes;
  }

  std::string copy(const std::string& sql) const {
    return shared_server().copy_out(sql, in_schema);
  }
  static bool same_rows(const std::string& one, const std::string& other) {
    return sorted_lines(one) == sorted_lines(other);
  }
  /// An old server's tables all bring the same one.
  bool has_no_warning() const {
    return splits_tables() ? warnings.empty() : warned("PostgreSQL 14");
  }
  bool warned(std::string_view words) const { return warnings.find(words) != std::string::npos; }

  // These throw, since Catch's macros are not for the export's threads.
  void await(const std::string& sql) {
    if (!eventually([&] { return admin.fetch_value<bool>(sql); })) {
      throw std::logic_error{"never true: " + sql};
    }
  }
  void await_all_reading() {
    await(
        "select count(*) = 3 from pg_stat_activity where query like '%ctid >=%' "
        "and application_name in ('leader', 'worker')");
  }
  void await_queued_lock() { await("select exists (select from pg_locks where not granted)"); }
  void kill(const std::string& name) {
    const int pid = admin.fetch_value<int>(
        {"select min(pid) from pg_stat_activity where application_name = $1", name});
    admin.execute({"select pg_terminate_backend($1)", pid});
    await("select not exists (select from pg_stat_activity where pid = " + std::to_string(pid) +
          ')');
  }

  const std::string in_schema = " options=-csearch_path=parallel";
  const std::string conninfo = shared_server().conninfo() + in_schema;
  connection admin{conninfo};
  std::string warnings;
  std::atomic<int> dropped = 0;
  job_monitor monitor{[this](std::string_view text) {
    warnings.append(text).append("\n");
    if (text.starts_with("going on without a worker")) ++dropped;
  }};
  table_export_options options;
  /// Runs once, at the next write.
  std::function<void()> meanwhile;
  std::atomic<int> connections = 0;
  std::string output;
  job_stats stats;
};

}  // namespace pgflume::test
