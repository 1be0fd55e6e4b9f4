// A small program that sees only what is installed: loads a file of readings, keeps each station's
// mean in a second table, and exports that. Usage: app READINGS.csv MEANS.csv

#include <chrono>
#include <cstdint>
#include <iostream>
#include <optional>
#include <string>

#include <pgflume/pgflume.hpp>

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  const auto connect = [] { return pgflume::connection{""}; };
  pgflume::connection db = connect();
  db.execute_script(
      "drop table if exists reading, mean;"
      "create table reading (station text, day date, celsius float8);"
      "create table mean (station text, days int, celsius float8)");
  pgflume::load_files(connect, "reading", {argv[1]});

  const std::chrono::sys_days since = std::chrono::year{2024} / 1 / 1;
  const auto means = db.fetch<std::string, std::int64_t, std::optional<double>>(
      {"select station, count(*), avg(celsius) from reading where day >= $1 group by 1", since});
  auto load = db.copy_in<std::string, std::int64_t, std::optional<double>>("mean");
  for (const auto& [station, days, celsius] : means) load.write(station, days, celsius);
  load.finish();

  pgflume::output_file file{argv[2]};
  pgflume::export_query(db, "select * from mean order by 1", file,
                        {.output = {.format = pgflume::file_format::csv, .header = true}});
  file.commit();

  // An exception must keep its type across the library's edge.
  try {
    db.execute("select 1 / 0");
  } catch (const pgflume::server_error& failure) {
    return failure.sqlstate() == "22012" ? 0 : 1;
  }
  return 1;
} catch (const pgflume::error& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
