#include <pgflume/error.hpp>

#include <utility>

#include "base/foreign_text.hpp"

namespace pgflume {
namespace {

std::string describe(const diagnostic& fields) {
  if (fields.sqlstate.empty()) return without_remedies(fields.message);
  std::string text = without_remedies(fields.message) + " (SQLSTATE " + fields.sqlstate;
  if (fields.position > 0) text += ", at character " + std::to_string(fields.position);
  text += ')';
  if (!fields.detail.empty()) text += "\nDETAIL: " + without_remedies(fields.detail);
  if (!fields.hint.empty()) text += "\nHINT: " + fields.hint;
  if (!fields.context.empty()) text += "\nCONTEXT: " + without_remedies(fields.context);
  return text;
}

diagnostic interruption(const char* message) {
  diagnostic fields;
  fields.severity = "ERROR";
  fields.sqlstate = "57014";
  fields.message = message;
  return fields;
}

}  // namespace

statement_error::statement_error(const diagnostic& fields, statement_outcome outcome)
    : error(describe(fields)), fields_(std::make_shared<diagnostic>(fields)), outcome_(outcome) {}

connection_error::connection_error(diagnostic last_words)
    : error("the server closed the connection: " + describe(last_words)),
      fields_(std::make_shared<diagnostic>(std::move(last_words))) {}

void detail::throw_row_count(std::size_t rows) {
  throw row_count_error{std::string{"the query should return exactly one row, but returned "} +
                        (rows == 0 ? "none" : "more")};
}

void detail::throw_busy() {
  throw usage_error{
      "the connection is busy with another query: finish or close that first, or use a second "
      "connection"};
}

void detail::throw_cancelled(const char* message) {
  throw cancelled_error{interruption(message), statement_outcome::aborted};
}

void detail::throw_timeout(const char* message) {
  throw query_timeout_error{interruption(message), statement_outcome::aborted};
}

void detail::throw_pool_timeout() {
  diagnostic fields;
  fields.message = "the pool had no connection within the time limit";
  throw timeout_error{fields, statement_outcome::aborted};
}

}  // namespace pgflume
