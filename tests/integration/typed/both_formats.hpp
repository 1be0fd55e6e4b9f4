#pragma once

#include <string>
#include <string_view>

#include <pgflume/pgflume.hpp>

#include "support/catch.hpp"
#include "support/errors.hpp"

namespace pgflume::test {

/// The first value of the result, sent in this format.
template <class T>
T value_in(wire_format format, connection& db, const query& statement) {
  return db.fetch(statement.with_result_formats({format}))[0][0].template as<T>();
}

template <class T>
void check_both_formats(connection& db, const query& statement, const T& expected) {
  INFO(statement.sql());
  CHECK((value_in<T>(wire_format::text, db, statement) == expected));
  CHECK((value_in<T>(wire_format::binary, db, statement) == expected));
}

/// Reading must fail in both formats, with these words in the message.
template <class T, class Error = value_error>
void check_refused(connection& db, const query& statement, std::string_view words) {
  for (const wire_format format : {wire_format::text, wire_format::binary}) {
    const auto failure = thrown_by<Error>([&] { value_in<T>(format, db, statement); });
    INFO(statement.sql() << ": " << failure.what());
    CHECK(mentions(failure, words));
  }
}

}  // namespace pgflume::test
