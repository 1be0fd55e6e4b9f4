// Loads the same rows by every route, and compares each result with that of plain SQL.
//
// The combinations are many, so a run takes a seeded sample in which each choice occurs.
// PGFLUME_EVERY_ROUTE=1 takes them all.

#include <algorithm>
#include <cstdlib>
#include <map>
#include <random>
#include <sstream>
#include <string>
#include <tuple>
#include <vector>

#include <pgflume/arrow.hpp>
#include <pgflume/arrow_load.hpp>
#include <pgflume/load.hpp>

#include "routes/catalog_state.hpp"
#include "routes/commits.hpp"
#include "routes/workshop.hpp"

namespace pgflume::test {
namespace {

constexpr int route_seed = 23;

const std::vector<load_mode> load_modes{
    {.name = "append to empty tables", .has_old_rows = false},
    {.name = "append"},
    {.name = "truncate", .truncates = true},
    {.name = "upsert into empty tables", .has_old_rows = false, .upserts = true},
    {.name = "upsert", .upserts = true},
    {.name = "delete missing", .upserts = true, .deletes = true}};

/// The flags that must make no difference to the result.
struct load_manner {
  commit_kind commit = commit_kind::one_transaction;
  bool has_reject_file = false;
};

const std::vector<load_manner> load_manners{{},
                                            {commit_kind::two_phases},
                                            {commit_kind::table_by_table},
                                            {commit_kind::one_transaction, true},
                                            {commit_kind::two_phases, true},
                                            {commit_kind::table_by_table, true}};

enum class load_call { rowload, rowload_behind_a_pipe, load_files, load_arrow, load_rows };

struct load_route {
  std::string name;
  /// Whether it reads a server or a dump directory, and so copies a table that starts empty.
  bool can_copy = false;
  /// For rowload, the flags that name the input. The last is the path, where there is one.
  arguments input{};
  load_call call = load_call::rowload;
};

/// What a load said of itself.
struct load_outcome {
  std::string failure;
  std::string counts;
  std::vector<std::string> warnings;
};

struct database_state {
  std::string rows;
  std::string sequences;
  std::string counts;
};

/// A source with its files and dumps, and a target on each kind of server.
class route_trials {
 public:
  explicit route_trials(workshop_size size)
      : source_(shared_server(), "source", route_seed, size),
        plain_(shared_server(), "target", route_seed, size),
        preparing_(preparing_server(), "target", route_seed, size) {
    source_.make_source();
    source_.db.execute("analyze shop.team, shop.person, shop.item");
  }

  std::vector<load_route> routes_to_one_table() {
    const std::string file = folder_ / "item.csv";
    write_file(file, source_.database.sql("copy shop.item to stdout (format csv, header)"));
    const std::string alone = dump("alone/", {"-t", "shop.item", "-F", "binary"});
    const std::string all = dump("all/", {"-n", "shop", "-F", "csv"});
    const std::string from = source_.database.conninfo();
    return {
        {"a file", false, {"-t", "shop.item", file}},
        {"a pipe", false, {"-t", "shop.item", file}, load_call::rowload_behind_a_pipe},
        {"Arrow", false, {}, load_call::load_arrow},
        {"C++ values", false, {}, load_call::load_rows},
        {"a directory", true, {alone}},
        {"a directory with -t", true, {"-t", "shop.item", all}},
        {"a directory through load_files", true, {alone}, load_call::load_files},
        {"--from", true, {"--from", from, "-n", "shop", "-T", "shop.team", "-T", "shop.person"}},
        {"--from with -t", true, {"--from", from, "-t", "shop.item"}}};
  }

  std::vector<load_route> routes_to_all_tables() {
    const std::string from = source_.database.conninfo();
    return {{"a binary directory", true, {dump("binary/", {"-n", "shop", "-F", "binary"})}},
            {"a text directory", true, {dump("text/", {"-n", "shop", "-F", "text"})}},
            {"--from", true, {"--from", from, "-n", "shop"}},
            {"--from with -t",
             true,
             {"--from", from, "-t", "shop.item", "-t", "shop.person", "-t", "shop.team"}}};
  }

  /// Tries `count` routes in each mode. Routes and manners come round in turn, in a seeded order.
  void try_sample(const workshop_tables& tables, std::vector<load_route> routes,
                  std::size_t count) {
    const bool takes_all = std::getenv("PGFLUME_EVERY_ROUTE") != nullptr;
    std::mt19937 random{route_seed};
    std::vector<load_manner> manners = load_manners;
    std::size_t turn = 0;
    for (const load_mode& mode : load_modes) {
      for (std::size_t at = 0; at < (takes_all ? routes.size() * manners.size() : count); ++at) {
        if (takes_all) {
          try_one(tables, mode, routes[at / manners.size()], manners[at % manners.size()]);
          continue;
        }
        if (turn % routes.size() == 0) std::ranges::shuffle(routes, random);
        if (turn % manners.size() == 0) std::ranges::shuffle(manners, random);
        try_one(tables, mode, routes[turn % routes.size()], manners[turn % manners.size()]);
        ++turn;
      }
    }
  }

 private:
  // Small parts let several connections share a table.
  std::string dump(const std::string& name, const arguments& flags) const {
    std::string path = folder_ / name;
    output_of(arguments{PGFLUME_ROWDUMP, "-d", source_.database.conninfo(), "--max-file-size",
                        "400kB", "-o", path} +
              flags);
    return path;
  }

  void try_one(const workshop_tables& tables, const load_mode& mode, const load_route& route,
               const load_manner& manner) {
    const bool copies = route.can_copy && (mode.truncates || !mode.has_old_rows);
    const database_state& expected = expected_state(tables, mode, copies);
    INFO(mode.name << ", by " << route.name << ", " << name_of(manner.commit)
                   << (manner.has_reject_file ? ", with a reject file" : ""));
    workshop& target = manner.commit == commit_kind::two_phases ? preparing_ : plain_;
    target.make_target(tables, mode);
    const std::string definitions = definitions_in(target.db);

    const bool is_program =
        route.call == load_call::rowload || route.call == load_call::rowload_behind_a_pipe;
    const load_outcome outcome = is_program ? run_rowload(target, mode, route, manner)
                                            : call_library(target, mode, route, manner);
    CHECK(outcome.failure == "");
    if (!outcome.failure.empty()) return;
    CHECK(outcome.counts == expected.counts);
    CHECK(target.rows() == expected.rows);
    CHECK(next_values_in(target.db) == expected.sequences);
    CHECK(definitions_in(target.db) == definitions);
    CHECK(outcome.warnings == std::vector<std::string>{});
    if (copies || mode.truncates) {
      CHECK(target.db.fetch_value<bool>(
          "select exists (select from pg_stats where schemaname = 'shop' and tablename = 'item')"));
    }
  }

  const database_state& expected_state(const workshop_tables& tables, const load_mode& mode,
                                       bool copies) {
    const auto [place, is_new] = expected_.try_emplace({tables.size(), mode.name, copies});
    if (is_new) {
      plain_.make_target(tables, mode);
      const std::string counts = plain_.expected_counts(tables, mode);
      plain_.load_by_sql(tables, mode, copies);
      place->second = {plain_.rows(), next_values_in(plain_.db), counts};
    }
    return place->second;
  }

  static load_outcome run_rowload(workshop& target, const load_mode& mode, const load_route& route,
                                  const load_manner& manner) {
    const temp_directory scratch;
    arguments flags = jobs_for(manner.commit) + arguments{"--report", "-"};
    if (mode.truncates) flags.emplace_back("--truncate");
    if (mode.upserts) flags = flags + arguments{"--on-conflict", "update"};
    if (mode.deletes) flags.emplace_back("--delete-missing");
    if (manner.has_reject_file) flags = flags + arguments{"--reject-file", scratch / "bad"};
    arguments command = target.database.load_command(flags + route.input);
    process_options options;
    if (route.call == load_call::rowload_behind_a_pipe) {
      options.input = read_file(command.back());
      command.back() = "-";
      command = in_shell("cat | \"$@\"", command);
    }
    const process_result ended = run(command, options);
    if (ended.status != 0)
      return {"status " + std::to_string(ended.status) + ": " + ended.err, {}, {}};

    load_outcome outcome;
    outcome.counts = target.db.fetch_value<std::string>({R"(
      select string_agg(concat_ws(' ', replace(name, 'shop.', ''), read, inserted, updated,
                                  unchanged, deleted) || E'\n', '' order by name)
      from json_to_recordset($1::text::json->'tables')
        as (name text, read int, inserted int, updated int, unchanged int, deleted int))",
                                                         ended.out});
    std::istringstream messages{ended.err};
    for (std::string line; std::getline(messages, line);) {
      if (contains(line, "warning:")) outcome.warnings.push_back(line);
    }
    return outcome;
  }

  load_summary load_items_as_values(const connector& target, const load_options& options) const {
    using item = std::tuple<int, std::int64_t, int, std::optional<int>, std::optional<decimal>,
                            std::string_view, std::string_view>;
    auto load = load_rows<item>(target, "shop.item", {}, options);
    connection source{source_.database.conninfo()};
    for (const item& each : source.stream<item>("table shop.item")) load.write(each);
    return load.finish();
  }

  load_outcome call_library(const workshop& target, const load_mode& mode, const load_route& route,
                            const load_manner& manner) const {
    const temp_directory scratch;
    load_outcome outcome;
    job_monitor monitor{[&](std::string_view text) { outcome.warnings.emplace_back(text); },
                        [](std::string_view) {}};
    load_options options;
    options.monitor = &monitor;
    options.jobs = manner.commit == commit_kind::one_transaction ? 1 : 3;
    options.truncate = mode.truncates;
    options.on_conflict = mode.upserts ? conflict_action::update : conflict_action::fail;
    options.delete_missing = mode.deletes;
    if (manner.has_reject_file) options.rejects.file = scratch / "bad";
    const connector connect = [&] { return connection{target.database.conninfo()}; };
    try {
      load_summary done;
      if (route.call == load_call::load_files) {
        done = load_files(connect, "shop.item", {route.input.back()}, options);
      } else if (route.call == load_call::load_rows) {
        done = load_items_as_values(connect, options);
      } else {
        ArrowArrayStream batches = arrow_stream(connection{source_.database.conninfo()},
                                                "table shop.item", {.batch_bytes = 65536});
        done = load_arrow(connect, "shop.item", batches, options);
      }
      outcome.counts = "item";
      for (const auto count :
           {done.read, done.inserted, done.updated, done.unchanged, done.deleted})
        outcome.counts += ' ' + std::to_string(count);
      outcome.counts += '\n';
    } catch (const error& cause) {
      outcome.failure = cause.what();
    }
    return outcome;
  }

  workshop source_;
  workshop plain_;
  workshop preparing_;
  temp_directory folder_;
  std::map<std::tuple<std::size_t, std::string, bool>, database_state> expected_;
};

/// The numbers are how many routes to try in each mode, to one table and to all three.
void try_routes(workshop_size size, std::size_t to_one, std::size_t to_all) {
  route_trials trials{size};
  trials.try_sample({all_workshop_tables().back()}, trials.routes_to_one_table(), to_one);
  trials.try_sample(all_workshop_tables(), trials.routes_to_all_tables(), to_all);
}

TEST_CASE("every route gives the same result, below every size threshold", "[route]") {
  try_routes({.items = 80}, 9, 4);
}

TEST_CASE("every route gives the same result, above 500 rows and 1 MiB", "[route]") {
  try_routes({.items = 1'200, .width = 36, .is_plain = true}, 3, 2);
}

TEST_CASE("every route gives the same result, above 10,000 records", "[route]") {
  try_routes({.items = 10'500, .width = 3}, 2, 1);
}

}  // namespace
}  // namespace pgflume::test
