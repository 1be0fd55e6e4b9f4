#include <pgflume/error.hpp>

#include <utility>

namespace pgflume {
namespace {

message_text describe(const diagnostic& fields, const message_text& hint) {
  if (fields.sqlstate.empty()) return fields.message;
  message_text text = fields.message + " (SQLSTATE " + fields.sqlstate;
  if (fields.position > 0) text += ", at character " + std::to_string(fields.position);
  text += ")";
  if (!fields.detail.empty()) text += "\nDETAIL: " + fields.detail;
  if (!hint.empty()) text += "\nHINT: " + hint;
  if (!fields.context.empty()) text += "\nCONTEXT: " + fields.context;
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

error::error(const message_text& message) : runtime_error(message.text()) {
  if (message.remedies().empty()) return;
  // A NUL byte ends what(), and no remedy may point past that end.
  const std::size_t end = message.text().find('\0');
  std::vector<remedy> shown;
  for (const remedy& each : message.remedies()) {
    if (each.position + each.size <= end) shown.push_back(each);
  }
  remedies_ = std::make_shared<std::vector<remedy>>(std::move(shown));
}

std::vector<remedy> error::remedies() const {
  return remedies_ ? *remedies_ : std::vector<remedy>{};
}

message_text message_of(const std::exception& cause) {
  const auto* const own = dynamic_cast<const error*>(&cause);
  if (own == nullptr) return cause.what();
  return message_view{own->what(), own->remedies()};
}

statement_error::statement_error(const diagnostic& fields, statement_outcome outcome)
    : error(describe(fields, fields.hint)),
      fields_(std::make_shared<diagnostic>(fields)),
      outcome_(outcome) {}

statement_error::statement_error(diagnostic fields, const message_text& hint)
    : error(describe(fields, hint)), outcome_(statement_outcome::aborted) {
  fields.hint = hint.text();
  fields_ = std::make_shared<diagnostic>(std::move(fields));
}

connection_error::connection_error(diagnostic last_words)
    : error("the server closed the connection: " + describe(last_words, last_words.hint)),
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
