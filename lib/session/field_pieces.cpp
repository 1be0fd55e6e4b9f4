// The machine's side of a result of one column, whose fields are passed on as they arrive.
#include <algorithm>

#include "session/machine.hpp"

namespace pgflume::session {
namespace {

constexpr std::size_t field_start = detail::row_header_size + sizeof(std::int32_t);

}  // namespace

std::optional<action> machine::next_piece() {
  do {
    const std::string_view bytes = in_.unread();
    if (field_left_ == 0 && !bytes.starts_with(static_cast<char>(wire::backend::data_row))) {
      return std::nullopt;
    }
    if (bytes.size() < (field_left_ == 0 ? field_start : 1)) {
      awaited_ = 0;
      return action::transfer;
    }
    if (field_left_ == 0) begin_field(bytes);
    piece_.bytes = in_.unread().substr(0, field_left_);
    in_.consume(piece_.bytes.size());
    field_left_ -= piece_.bytes.size();
    verdict_.row_bytes += piece_.bytes.size();
  } while (verdict_.stop != stop_reason::none);
  return action::deliver;
}

void machine::begin_field(std::string_view header) {
  const auto length = detail::load_big_endian<std::int32_t>(&header[detail::row_header_size]);
  field_left_ = static_cast<std::size_t>(std::max(length, 0));
  if (detail::load_big_endian<std::uint16_t>(&header[wire::header_size]) != 1 || length < -1 ||
      detail::message_size(header.data()) != field_start + field_left_) {
    wire::throw_malformed(wire::backend::data_row, "it does not consist of 1 field");
  }
  in_.consume(field_start);
  piece_ = {.row = verdict_.progress.rows++, .is_null = length < 0};
  verdict_.row_bytes += field_start;
  verdict_.has_rows_for_caller = true;
}

}  // namespace pgflume::session
