#pragma once

#include <random>
#include <string>
#include <vector>

#include "integration/export/exported.hpp"
#include "support/proxy.hpp"
#include "support/server_version.hpp"
#include "unit/format/copy_trial.hpp"

// Seeded values of containers, and checks of both ways against the server.
namespace pgflume::test::containers {

using format::trials::texts;
using format::trials::trial;

/// A type, and SQL that makes a value of it from the columns of `seeds`.
struct seeded {
  std::string type;
  std::string value;
};

/// In a transaction, which the caller leaves open.
inline void make_seeds(connection& db) {
  db.execute("begin");
  db.execute_script(R"(
    set timezone = 'UTC';
    create type mood as enum ('ok', 'so, so', 'NULL', '');
    create domain price as numeric(6, 2) check (value >= 0);
    create domain needed as int8 not null;
    create domain reals as float4[];
    create type span as range (subtype = float8);
    create type words as range (subtype = text, collation = "C");
    create type place as (x float8, gone int, seen timestamp, who uuid);
    alter type place drop attribute gone;
    create type visit as (at place, stay tsrange, marks reals, took interval[]);
    create type note as (body varchar(12), feel mood, cost price, tags text[], took interval(1));
    create table seeds as
    select i, a, b, nullif(a % 1000, b % 3) as n,
      case when i % 7 > 0 then (array[a / 7e9, 'NaN', '-Infinity', b / 1e22, a % 99])[abs(b % 5) + 1]
        end as x,
      case when i % 5 > 0 then timestamp '2000-01-01' + b % 90000000000000000 * interval '1 us' / 2
        + interval '1000 years' end as t,
      case when i % 6 > 0 then make_interval(months => (a % 40)::int, days => (b % 3)::int)
        + a % 1000000000000 * (i % 3) * interval '1 us' end as d,
      (array['', 'NULL', 'nuLl', ' a', 'a b', '"', '\', '{1,2}', '(,)', '[x]', E'größe\n', '\"\\""',
        'plain', null])[abs(a % 14) + 1] as s,
      (enum_range(null::mood))[abs(b % 5)] as m,
      case i % 3 when 0 then inet '0.0.0.0' + abs(a % 4294967296) when 1 then inet '::' + abs(b)
        else (inet 'fe80:0:1::' + abs(a)) end as ip
    from generate_series(1, 300) i, lateral (select hashint8extended(i, 1) >> i % 60 as a,
                                                    hashint8extended(i, 2) >> i % 47 as b) made;
    alter table seeds alter x type float8)");
}

/// Those that the client also prints.
inline std::vector<seeded> printed_kinds() {
  const std::string ends = "(array['[]', '[)', '(]', '()'])[i % 4 + 1]";
  const std::string stay =
      "tsrange(t, t + i % 3 * interval '1 day' * nullif(i % 11, 0), " + ends + ')';
  const std::string place = "row(x, t, md5(s)::uuid)::place";
  std::vector<seeded> kinds{
      {"float4[]",
       "array(select sin(i * j) * 10 ^ (j % 13 - 6) from generate_series(1, i * 4 - 4) j) || x"},
      {"float8[]", "array[[[x, a], [b, null]], [[1, 2], [3, x]]]"},
      {"int8[]", "array_fill(n, array[i % 3, 2], array[i % 4 - 1, (a % 2)::int + 1])"},
      {"needed[]", "array[a, b]"},
      {"reals[]", "array[array[x]::reals, null, array[x, 1]::reals, '{}'::reals]"},
      {"timestamptz(2)[]", "array[t, 'infinity']"},
      {"interval[]", "array[d, -d, d - interval '2 days']"},
      {"inet[]", "array[ip, set_masklen(ip, i % 33)]"},
      {"cidr[]", "array[ip, set_masklen(ip::cidr, i % 33)]"},
      {"macaddr[]", "array[left(md5(s), 12)]"},
      {"macaddr8[]", "array[left(md5(s), 16)]"},
      {"int8range", "int8range(n, n + nullif(i % 5, 4), " + ends + ')'},
      {"span", "span(x, x + nullif(i % 5, 4), " + ends + ')'},
      {"tsrange[]", "array[" + stay + ", null]"},
      {"place", place},
      {"visit[]", "array[row(" + place + ", " + stay + ", array[x, 2], array[d])::visit, null]"}};
  if (server_version() >= 14) {
    kinds.push_back(
        {"tsmultirange", "tsmultirange(" + stay +
                             ", tsrange(t - interval '9 days', t - i % 2 * interval '1 day'))"});
    kinds.push_back(
        {"int8multirange[]", "array[int8multirange(), int8multirange(int8range(n, null))]"});
  }
  return kinds;
}

inline std::string select_seeded(const seeded& kind) {
  return "select (" + kind.value + ")::" + kind.type + " as v from seeds";
}

/// What the server prints for the query's values.
inline texts printed_by_server(connection& db, const std::string& sql) {
  return db.fetch<std::string>("select format('%s', v) from (" + sql +
                               ") q where num_nulls(v) = 0");
}

/// Whatever the client converts, the server must store as it does the text, or refuse as well.
inline void check_if_converted(connection& db, trial& table, const std::string& value) {
  if (!table.converts(value)) return;
  const auto outcome = [&](wire_format wire) {
    db.execute("savepoint before");
    const texts stored = table.load({value}, wire);
    db.execute_script("rollback to before; release before");
    return stored.size() == 1 ? "refused" : stored[0];
  };
  INFO(value);
  CHECK(outcome(wire_format::binary) == outcome(wire_format::text));
}

/// The same, for the values with a byte or two added, dropped or changed.
inline void check_mutants(connection& db, trial& table, const texts& values, int count) {
  constexpr std::string_view bytes = "{}[]()\"\\,,  \t:=-+./0019eN";
  std::mt19937 random{14};
  table.load({}, wire_format::text);  // Or each trial would delete the earlier rows again.
  while (count-- > 0) {
    std::string value = values[random() % values.size()];
    for (auto edits = 1 + random() % 2; edits != 0; --edits) {
      const std::size_t at = random() % (value.size() + 1);
      const std::size_t dropped = random() % 2;
      const std::size_t added = random() % 2;
      value.replace(at, dropped, added, bytes[random() % bytes.size()]);
    }
    check_if_converted(db, table, value);
  }
}

/// Each text format is what the server alone makes.
inline void check_exports(connection& db, const std::string& sql) {
  INFO(sql);
  for (const format_options& output :
       std::vector<format_options>{{},
                                   {file_format::csv},
                                   {.format = file_format::csv, .delimiter = ':', .null = "{}"},
                                   {file_format::jsonl}}) {
    const wire_mode oracle =
        output.format == file_format::jsonl ? wire_mode::text : wire_mode::copy;
    CHECK(first_difference(exported(db, sql, {output}), exported(db, sql, {output, oracle})) == "");
  }
}

/// Whether the server never sent the text of the query's one value.
inline bool is_printed_by_client(proxy& relay, connection& db, const std::string& sql) {
  const std::string text = printed_by_server(db, sql).at(0);
  relay.take_recording();
  exported(db, sql, {});
  return relay.take_recording().find(text) == std::string::npos;
}

}  // namespace pgflume::test::containers
