#pragma once

#include <algorithm>
#include <sstream>
#include <string>

#include "tools/loading.hpp"

namespace pgflume::test {

/// Two tables that point at each other, one that points at itself, and sequences of each kind.
inline constexpr const char* shop_schema = R"(
create type mood as enum ('sad', 'glad');
create table team (id int generated always as identity primary key, name text unique, boss int);
create table person (id serial primary key, team int not null references team on delete cascade,
  mentor int references person, moods mood[], twice int generated always as (id * 2) stored);
alter table team add constraint led foreign key (boss) references person;
comment on constraint led on team is 'who''s in charge';
create table sale (id bigint, at date, who int references person, primary key (id, at))
  partition by range (at);
create table sale_old partition of sale for values from (minvalue) to ('2024-01-01');
create table sale_new partition of sale default;
create table note (body text);
create table urgent_note (due timestamptz) inherits (note);
create sequence ticket increment -3 minvalue -1000 maxvalue 0;
create materialized view totals as select who, count(*) from sale group by who;
create materialized view best as select max(count) from totals;
)";

inline constexpr const char* shop_rows = R"(
insert into team (name) values ('red'), ('blue');
insert into person (team, mentor, moods) select i % 2 + 1, 51 - i, '{glad,NULL}'
  from generate_series(1, 50) i;
update team set boss = id + 7;
insert into sale select i, date '2023-12-01' + i % 60, i % 50 + 1 from generate_series(1, 12000) i;
insert into note values (E'two\nlines'), (null), ('');
insert into urgent_note values ('now', 'infinity');
select setval('person_id_seq', 900), nextval('ticket'), nextval('ticket');
refresh materialized view totals;
refresh materialized view best;
)";

/// A new database, whose owner `app` is no superuser. The role `clerk` owns nothing.
class test_database {
 public:
  test_database(const server& on, std::string name, const std::string& schema)
      : on_(on), name_(std::move(name)) {
    on.psql("drop database if exists " + name_ + " with (force);" +
            "select 'create role app login', 'create role clerk login' where not exists "
            "(select from pg_roles where rolname = 'app') \\gexec\n"
            "create database " +
            name_ + " owner app");
    sql(schema);
  }

  std::string conninfo(const std::string& role = "app") const {
    return on_.conninfo(route::unix_socket, name_) + " user=" + role;
  }
  std::string sql(const std::string& text, const std::string& role = "app") const {
    return on_.psql(text, "dbname=" + name_ + " user=" + role);
  }
  /// What pg_dump prints, with its lines sorted.
  std::string dump(const std::string& section = "--no-sync") const {
    std::istringstream all{
        output_of({on_.directory() / "bin/pg_dump", section, conninfo("postgres")})};
    std::vector<std::string> lines;
    for (std::string line; std::getline(all, line);) {
      if (!contains(line, "restrict ")) lines.push_back(line + '\n');
    }
    std::ranges::sort(lines);
    std::string text;
    for (const std::string& line : lines) text += line;
    return text;
  }
  arguments load_command(arguments flags, const std::string& role = "app") const {
    flags.insert(flags.begin(), {PGFLUME_ROWLOAD, "-d", conninfo(role)});
    return flags;
  }
  process_result load(arguments flags, const std::string& role = "app") const {
    return run(load_command(std::move(flags), role));
  }

 private:
  const server& on_;
  std::string name_;
};

inline arguments operator+(arguments first, const arguments& rest) {
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

/// `source` has the rows, and `target` only the definitions.
struct two_databases {
  explicit two_databases(const std::string& schema = shop_schema,
                         const std::string& rows = shop_rows, const server& to = shared_server(),
                         const server& from = shared_server())
      : source(from, "source", schema + ';' + rows), target(to, "target", schema) {}

  /// The arguments that name the source: "server", or the format of a directory to export now.
  arguments way(const std::string& kind, const arguments& choice = {"-n", "public"}) {
    if (kind == "server") return arguments{"--from", source.conninfo()} + choice;
    const std::string path = folder / (std::to_string(++exports) + '/');
    output_of(arguments{PGFLUME_ROWDUMP, "-d", source.conninfo(), "-F", kind, "-o", path} + choice);
    return {path};
  }
  /// It spares a failure's message the rows of both.
  bool are_the_same() const { return source.dump() == target.dump(); }

  test_database source;
  test_database target;
  temp_directory folder;
  int exports = 0;
};

/// A server that can commit in two phases.
inline const server& preparing_server() {
  static const struct configured_server : server {
    configured_server() {
      psql("alter system set max_prepared_transactions = 8");
      restart();
    }
  } instance;
  return instance;
}

}  // namespace pgflume::test
