#include <pgflume/detail/field_copy.hpp>

#include <utility>

#include <pgflume/detail/field_reader.hpp>

#include "base/pending_output.hpp"

namespace pgflume::detail {

field_copy::field_copy(byte_sink& sink)
    : sink_(sink), pending_(std::make_unique<pending_output>(sink)) {}

field_copy::~field_copy() = default;

row_formats field_copy::formats() noexcept {
  static constexpr wire_format binary = wire_format::binary;
  return {.each = {&binary, 1}};
}

void field_copy::check(const column_list& columns) {
  if (columns.size() != 1) refuse_column_count(columns, 1);
  const column& only = columns[0];
  if (only.format() == wire_format::text) return;
  if (only.type_oid() != oids::bytea && !binary_holds_text(only.type_oid())) {
    throw type_error{"cannot write column \"" + only.name() + "\" (" +
                     sql_type_name(only.type_oid()) +
                     ") to a sink: cast it to text or bytea in the SQL"};
  }
  has_version_byte_ = only.type_oid() == oids::jsonb;
}

void field_copy::on(progress reached, const exchange& running) {
  if (reached == progress::described) return check(running.columns());
  const field_piece& piece = running.piece();
  if (piece.row != 0) throw_row_count(2);
  has_row_ = true;
  is_null_ = piece.is_null;
  if (piece.bytes.empty()) return;
  const std::string_view bytes =
      std::exchange(has_version_byte_, false) ? text_of_jsonb(piece.bytes) : piece.bytes;
  sink_.write(bytes);
  size_ += bytes.size();
}

std::optional<std::uint64_t> field_copy::finish(const exchange& running) {
  check(running.columns());
  if (!has_row_) throw_row_count(0);
  pending_->finish();
  return is_null_ ? std::nullopt : std::optional{size_};
}

}  // namespace pgflume::detail
