#include <pgflume/detail/load_buffer.hpp>

#include <algorithm>
#include <bit>
#include <new>
#include <optional>
#include <utility>

#include <pgflume/identifier.hpp>
#include <pgflume/types.hpp>

#include "base/copy_format.hpp"
#include "client/copy_in/column_sequences.hpp"
#include "client/copy_in/field_plans.hpp"
#include "client/copy_in/table_copy.hpp"
#include "client/engine.hpp"
#include "client/together.hpp"

namespace pgflume::detail {
namespace {

constexpr std::size_t largest_idle_buffer = std::size_t{1} << 20;

template <class Integer>
void append_resized(std::string_view value, oid sent, std::string& out) {
  append_network_order(codec<Integer>::from_binary(value, sent), out);
}

// `value` is no part of `out`.
void append_resized(std::string_view value, oid target, std::string& out) {
  if (target == oids::float8) {
    return codec<double>::to_binary(codec<double>::from_binary(value, oids::float4), out);
  }
  const oid sent = value.size() == 2 ? oids::int2 : value.size() == 4 ? oids::int4 : oids::int8;
  if (target == oids::int2) return append_resized<std::int16_t>(value, sent, out);
  if (target == oids::int4) return append_resized<std::int32_t>(value, sent, out);
  append_resized<std::int64_t>(value, sent, out);
}

void escape_from(std::size_t start, std::string& bytes) {
  const auto escape_of = [](char byte) { return text_escapes[static_cast<unsigned char>(byte)]; };
  const auto first =
      std::find_if(bytes.begin() + static_cast<std::ptrdiff_t>(start), bytes.end(), escape_of);
  const std::string rest{first, bytes.end()};
  bytes.erase(first, bytes.end());
  for (const char byte : rest) {
    const char letter = escape_of(byte);
    if (letter != 0) bytes += '\\';
    bytes += letter != 0 ? letter : byte;
  }
}

bool is_alike(const column& left, const column& right) noexcept {
  return left.type_oid() == right.type_oid() && left.format() == right.format() &&
         left.encoding() == right.encoding();
}

bool may_hold_dates(const column& sent, field_plan field) noexcept {
  if (field.route != field_route::escaped) return false;
  const oid type = sent.type_oid();
  return !is_sql_integer(type) && type != oids::boolean && type != oids::numeric &&
         type != oids::float4 && type != oids::float8 && type != oids::uuid && type != oids::text &&
         type != oids::varchar && type != oids::bytea;
}

}  // namespace

struct load_buffer::state {
  std::string name;
  std::vector<std::string> wanted;
  copy_options options;
  std::vector<sent_type> types{};
  std::optional<column_list> source{};
  /// The columns of the last view, which are like `source`.
  std::shared_ptr<const column_list> checked{};
  bool copies_whole_rows = false;
  client::table_description table{};
  client::table_copy command{};
  /// The result of the look-up of sequences, which goes in the same round trip as that of columns.
  std::optional<result> sequences{};
  bool has_concluded = false;
  bool numbers_rows = true;

  sequence_moves moves_for_filled_columns() const {
    sequence_moves moves = sequences ? client::read_sequences(*sequences) : sequence_moves{};
    std::erase_if(moves.sequences, [&](const column_sequence& each) {
      return std::ranges::count(command.columns, each.column) == 0;
    });
    moves.table = table.identity;
    moves.timeout = options.timeout;
    return moves;
  }

  query timed(const query& statement) const {
    return options.timeout ? statement.with_timeout(*options.timeout) : statement;
  }
};

load_buffer::load_buffer(std::string_view table, std::vector<std::string> columns,
                         std::span<const sent_type> types, const copy_options& options)
    : state_(std::make_unique<state>(state{std::string{table}, std::move(columns), options})) {
  state_->types.assign(types.begin(), types.end());
}

load_buffer::load_buffer(std::string_view table, std::vector<std::string> columns,
                         const column_list& source, const copy_options& options)
    : load_buffer(table, std::move(columns), std::span<const sent_type>{}, options) {
  state_->source = source;
  if (!state_->wanted.empty()) return;
  for (const column& each : source) state_->wanted.push_back(each.name());
}

load_buffer::load_buffer(const std::vector<std::string>& columns, std::vector<field_plan> fields)
    : state_(std::make_unique<state>()), fields_(std::move(fields)), is_binary_(true) {
  state_->numbers_rows = false;
  for (const std::string& name : columns) state_->table.columns.push_back({name});
}

load_buffer::load_buffer(load_buffer&&) noexcept = default;
load_buffer& load_buffer::operator=(load_buffer&&) noexcept = default;
load_buffer::~load_buffer() = default;

query load_buffer::lookup() const {
  query columns = state_->timed(client::columns_lookup(state_->name));
  if (!state_->options.move_sequences) return columns;
  const auto keep = [kept = state_.get()](const result& found) { kept->sequences = found; };
  return client::preceded_by({client::on_result(client::sequences_lookup(state_->name), keep)},
                             std::move(columns));
}

query load_buffer::plan(const result& found, std::shared_ptr<engine> driven) {
  const client::table_description& table = state_->table =
      client::with_columns(client::read_columns(found, /*takes_oids=*/true), state_->wanted);
  const std::optional<column_list>& source = state_->source;
  fields_ = source ? client::plan_views(table, *source) : client::plan_values(table, state_->types);
  is_binary_ = fields_.front().route != field_route::escaped;
  state_->copies_whole_rows = std::all_of(fields_.begin(), fields_.end(), [](field_plan field) {
    return field.route == field_route::binary || field.route == field_route::string;
  });

  const std::string& encoding = found.columns()[0].encoding();
  if (source && (*source)[0].encoding() != encoding) {
    throw type_error{"the rows are in the encoding " + (*source)[0].encoding() +
                     ", and this connection's is " + encoding + ": give both one client_encoding"};
  }
  if (!is_binary_) client::check_text_can_be_escaped(encoding);
  state_->command = {table.identity, client::names_of(table.columns),
                     is_binary_ ? wire_format::binary : wire_format::text};
  mover_ = {std::move(driven), state_->moves_for_filled_columns()};
  query copy{state_->command.sql()};
  access::state(copy).column_probe = table.probe_sql();
  return state_->timed(copy);
}

void load_buffer::confirm(const column_list& described) const { state_->table.confirm(described); }

void load_buffer::send(exchange& running) {
  state_->command.add(running, bytes_);
  bytes_.clear();
  if (bytes_.capacity() > largest_idle_buffer) std::string{}.swap(bytes_);
}

void load_buffer::send_last(exchange& running) {
  fields_.clear();
  if (rows_ == 0) mover_ = {};
  send(running);
  state_->command.end(running);
}

void load_buffer::conclude() {
  mover_.check_transaction();
  if (std::exchange(state_->has_concluded, true)) return;
  for (const std::string& warning : warnings()) {
    try {
      diagnostic notice;
      notice.severity = notice.localized_severity = "WARNING";
      notice.sqlstate = "01000";
      notice.message = warning;
      if (const auto handler = mover_.driven()->listeners.on_notice) (*handler)(notice);
    } catch (...) {  // The rows are loaded, and an exception would say that they are not.
    }
  }
}

void load_buffer::check_source(const column_list& columns) {
  const column_list& source = *state_->source;
  if (!std::equal(source.begin(), source.end(), columns.begin(), columns.end(), is_alike)) {
    throw type_error{"the row's columns differ from those that the load was started with"};
  }
  for (std::size_t at = 0; at < source.size(); ++at) {
    if (date_text_of(columns) == date_text::portable || !may_hold_dates(source[at], fields_[at]))
      continue;
    throw type_error{"the text of column " + quote_identifier(source[at].name()) +
                     " could be misread: give the source DateStyle=ISO and IntervalStyle=postgres"};
  }
  state_->checked = share(columns);
}

void load_buffer::append(row_view row) {
  if (fields_.empty()) refuse_closed();
  if (&row.columns() != state_->checked.get()) check_source(row.columns());
  const std::size_t row_start = bytes_.size();
  std::size_t column = 0;
  try {
    // After its type and length, a DataRow message is a row of COPY binary.
    const char* message = access::message(row);
    const std::size_t whole = state_->copies_whole_rows ? message_size(message) : row_header_size;
    constexpr std::size_t skipped = row_header_size - sizeof(std::int16_t);
    if (is_binary_) bytes_.append(message + skipped, whole - skipped);
    for (auto field = row.begin(); !state_->copies_whole_rows && field != row.end();
         ++field, ++column) {
      if ((*field).is_null()) {
        append_null();
        continue;
      }
      const std::size_t start = begin_field();
      bytes_ += (*field).bytes();
      end_field(column, start);
    }
  } catch (const std::exception& cause) {
    refuse(cause, column, row_start);
  }
  end_row();
}

void load_buffer::end_field(std::size_t column, std::size_t start) {
  const field_plan field = fields_[column];
  if (bytes_.size() - start >= field_size_limit)
    reject("PostgreSQL takes no value of 1 GiB or more");
  if (field.route == field_route::escaped) {
    escape_from(start, bytes_);
    bytes_ += '\t';
    return;
  }
  if (field.route == field_route::jsonb) bytes_.insert(start, 1, '\1');
  if (field.route == field_route::resized) {
    const std::string value = bytes_.substr(start);
    bytes_.resize(start);
    append_resized(value, field.type, bytes_);
  }
  store_length(start);
}

void load_buffer::refuse_closed() {
  throw usage_error{"the load has been finished or moved from, and takes no more rows"};
}

void load_buffer::refuse(const std::exception& cause, std::size_t column, std::size_t row_start) {
  bytes_.resize(row_start);
  if (dynamic_cast<const std::bad_alloc*>(&cause) != nullptr) throw;
  const std::string row =
      state_->numbers_rows ? "cannot load row " + std::to_string(rows_ + 1) + ", " : "";
  throw value_error{row + "column " + quote_identifier(state_->table.columns[column].name) + ": " +
                    cause.what()};
}

}  // namespace pgflume::detail
