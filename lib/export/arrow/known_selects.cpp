// Remembers the columns of a connection's selects, so that a repeated one needs no describing.
#include "export/arrow/known_selects.hpp"

#include <algorithm>
#include <array>

#include <pgflume/sql_tokens.hpp>

#include "client/engine.hpp"
#include "session/sql_shape.hpp"

namespace pgflume::exporter {
namespace {

constexpr std::size_t longest_known_select = 4096;
constexpr std::size_t most_known_selects = 256;

// A shape only picks the guess. The columns that the server then sends are always checked.
std::string shape_of_select(const detail::query_state& statement, const arrow_options& options) {
  std::string shape{static_cast<char>(options.common_types), static_cast<char>(options.intervals)};
  for (const oid type : statement.parameters.types) shape += std::to_string(type) + ' ';
  for (const sql_token& each : sql_tokens(statement.sql)) {
    const bool is_number = each.text[0] >= '0' && each.text[0] <= '9';
    shape.append(each.kind == sql_token_kind::string ? "''" : is_number ? "0" : each.text) += ' ';
  }
  return shape;
}

// An expression's text may be that of a float or a `bytea`, which depends on settings.
bool is_stored_text(const column& described) {
  namespace oids = detail::oids;
  constexpr std::array types{oids::text, oids::varchar, oids::bpchar,
                             oids::name, oids::json,    oids::jsonb};
  return !detail::access::state(described).is_computed &&
         std::ranges::count(types, described.type_oid()) != 0;
}

}  // namespace

bool known_select::has_columns(const column_list& actual) const {
  return std::ranges::equal(columns, actual, [](const column& a, const column& b) {
    return a.type_oid() == b.type_oid() && a.type_modifier() == b.type_modifier() &&
           a.name() == b.name();
  });
}

std::shared_ptr<const known_select> known_selects::find(connection& db, const query& statement,
                                                        const arrow_options& options) {
  using enum session::statement_kind;
  shape_.clear();
  const bool is_idle = db.state() == connection_state::idle;
  if (!is_idle && db.state() != connection_state::in_transaction) return nullptr;
  session::machine& protocol = detail::access::state(db)->protocol();
  const std::pair period{is_idle ? 0 : protocol.transactions_ended() + 1,
                         protocol.reported().changes()};
  const session::statement_kind kind = session::kind_of(statement.sql());
  // The other kinds include ALTER, RESET and ROLLBACK TO.
  const bool keeps_all = kind == select || kind == write || kind == other_query;
  if (std::exchange(period_, period) != period || !keeps_all) forget();
  if (kind != select || !options.casts.empty() || statement.sql().size() > longest_known_select)
    return nullptr;
  shape_ = shape_of_select(detail::access::state(statement), options);
  const auto found = by_shape_.find(shape_);
  return found != by_shape_.end() ? found->second : nullptr;
}

void known_selects::learn(const column_list& columns, std::vector<format::arrow::field> fields) {
  if (shape_.empty() || columns.empty()) return;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    // A user's type may get another name, which the schema would have to show.
    if (columns[at].type_oid() >= detail::oids::first_user_oid) return;
    if (fields[at].wire != wire_format::binary && !is_stored_text(columns[at])) return;
    fields[at].wire = wire_format::binary;
  }
  if (by_shape_.size() == most_known_selects) forget();
  by_shape_[shape_] = std::make_shared<known_select>(known_select{columns, std::move(fields)});
}

query echoed_rows::statement(bool is_to_describe) const {
  std::string sql = "select";
  for (std::size_t at = 0; at < columns_.size(); ++at)
    sql.append(at == 0 ? " $" : ", $") += std::to_string(at + 1);
  query echo{sql};
  for (std::size_t at = 0; is_to_describe && at < columns_.size(); ++at)
    detail::access::state(echo).parameters.add(columns_[at].type_oid(), wire_format::binary,
                                               std::nullopt);
  return echo;
}

bool echoed_rows::queue(detail::exchange& sending) {
  detail::parameter_list row;
  while (!messages_.empty() || !(messages_ = rows_.take()).empty()) {
    const char* next = messages_.data() + detail::row_header_size;
    for (const column& each : columns_) {
      const auto size = detail::load_big_endian<std::int32_t>(next);
      const std::string_view value{next + 4, static_cast<std::size_t>(std::max(size, 0))};
      row.add(each.type_oid(), wire_format::binary, size < 0 ? std::nullopt : std::optional{value});
      next = value.data() + value.size();
    }
    messages_.remove_prefix(detail::message_size(messages_.data()));
    sending.add_execution(row);
    if (sending.is_full()) return true;
  }
  sending.end_data();
  return false;
}

}  // namespace pgflume::exporter
