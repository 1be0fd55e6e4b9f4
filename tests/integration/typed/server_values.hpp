#pragma once

#include <string>
#include <vector>

#include <pgflume/pgflume.hpp>

#include "integration/typed/routes.hpp"
#include "support/errors.hpp"

namespace pgflume::test {

/// In a transaction, so that settings and the seed hold through a pooler too.
inline connection seeded_session() {
  connection db{direct_or_pooled()};
  db.execute("begin");
  db.execute("select setseed(0.25)");
  return db;
}

inline void set_local(connection& db, const std::string& name, const std::string& value) {
  db.execute({"select set_config($1, $2, true)", name, value});
}

template <class T>
std::string text_form(const T& value) {
  std::string text;
  codec<T>::to_text(value, text);
  return text;
}

template <class T>
T selected(connection& db, const std::string& expression, wire_format format) {
  const result one = db.fetch(query{"select " + expression}.with_result_formats({format}));
  return one[0][0].as<T>();
}

/// Whether reading is a `value_error` with these words, in both formats.
template <class T>
bool unreadable(connection& db, const std::string& expression, std::string_view words) {
  const auto refused = [&](wire_format format) {
    return mentions(thrown_by<value_error>([&] { selected<T>(db, expression, format); }), words);
  };
  return refused(wire_format::text) && refused(wire_format::binary);
}

template <class T>
bool unsendable(const T& value, std::string_view words) {
  return mentions(thrown_by<value_error>([&] {
                    query{"select $1", value};
                  }),
                  words) &&
         mentions(thrown_by<value_error>([&] { text_form(value); }), words);
}

enum class server_text { is_read, may_be_refused };

/// Reads the one column of `source` in both formats and sends it back in both, alone and as an
/// array. Each time the server must print what it printed at first.
template <class T>
void check_round_trips(connection& db, const std::string& type, const std::string& source,
                       server_text expectation = server_text::is_read) {
  const result rows = db.fetch(query{"select v, v from (select u::" + type + " from (" + source +
                                     ") s (u) where u is not null offset 0) t (v)"}
                                   .with_result_formats({wire_format::text, wire_format::binary}));
  REQUIRE(rows.size() > 1);
  std::vector<T> values;
  std::vector<std::string> printed;
  std::vector<std::string> our_texts;
  for (const row_view row : rows) {
    INFO(type << ' ' << row[0].bytes().substr(0, 80));
    const T& value = values.emplace_back(row[1].as<T>());
    printed.emplace_back(row[0].bytes());
    our_texts.push_back(text_form(value));
    try {
      const std::string from_text = text_form(row[0].as<T>());
      REQUIRE(from_text == our_texts.back());
    } catch (const value_error&) {
      if (expectation == server_text::is_read) throw;
    }
    const result echo = db.fetch({"select $1::" + type + ", $2::" + type, value, our_texts.back()});
    REQUIRE(echo[0][0].bytes() == printed.back());
    REQUIRE(echo[0][1].bytes() == printed.back());
  }

  const std::string array = "$1::" + type + "[]";
  const std::string elements = "select v from unnest(" + array + ") v";
  CHECK(db.fetch<std::string>({elements, values}) == printed);
  CHECK(db.fetch<std::string>({elements, our_texts}) == printed);
  for (const wire_format format : {wire_format::binary, wire_format::text}) {
    if (format == wire_format::text && expectation != server_text::is_read) continue;
    const result echo = db.fetch(query{"select " + array, values}.with_result_formats({format}));
    std::vector<std::string> texts;
    for (const T& value : echo[0][0].as<std::vector<T>>()) texts.push_back(text_form(value));
    CHECK(texts == our_texts);
  }
}

}  // namespace pgflume::test
