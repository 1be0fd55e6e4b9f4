#include "wire/message.hpp"

#include <cstdint>
#include <limits>

#include <pgflume/error.hpp>

namespace pgflume::wire {
namespace {

struct message_kind {
  std::string_view name;
  std::size_t largest_body;
};

// A bound for each type refuses a wild length at once, instead of waiting for its bytes.
message_kind kind_of(backend type) {
  constexpr std::size_t any = std::numeric_limits<std::int32_t>::max();
  constexpr std::size_t per_column_lists = std::size_t{8} << 20;
  // clang-format off
  switch (type) {
    case backend::parse_complete:        return {"ParseComplete", 0};
    case backend::bind_complete:         return {"BindComplete", 0};
    case backend::close_complete:        return {"CloseComplete", 0};
    case backend::notification:          return {"NotificationResponse", 65536};
    case backend::command_complete:      return {"CommandComplete", 1024};
    case backend::data_row:              return {"DataRow", any};
    case backend::error:                 return {"ErrorResponse", any};
    case backend::copy_in_response:      return {"CopyInResponse", per_column_lists};
    case backend::copy_out_response:     return {"CopyOutResponse", per_column_lists};
    case backend::empty_query:           return {"EmptyQueryResponse", 0};
    case backend::notice:                return {"NoticeResponse", any};
    case backend::parameter_status:      return {"ParameterStatus", any};
    case backend::row_description:       return {"RowDescription", per_column_lists};
    case backend::ready_for_query:       return {"ReadyForQuery", 1};
    case backend::copy_done:             return {"CopyDone", 0};
    case backend::copy_data:             return {"CopyData", any};
    case backend::no_data:               return {"NoData", 0};
    case backend::portal_suspended:      return {"PortalSuspended", 0};
    case backend::parameter_description: return {"ParameterDescription", per_column_lists};
  }
  // clang-format on
  throw protocol_error{"the server sent a message of unknown type " +
                       std::to_string(static_cast<unsigned char>(type))};
}

}  // namespace

std::string_view name_of(backend type) { return kind_of(type).name; }

void throw_malformed(backend type, std::string_view fault) {
  throw protocol_error{"the server sent a malformed " + std::string{name_of(type)} + ": " +
                       std::string{fault}};
}

std::size_t checked_size(std::string_view bytes, std::size_t limit) {
  if (bytes.size() < header_size) return 0;
  const auto type = static_cast<backend>(bytes.front());
  const message_kind kind = kind_of(type);
  const std::size_t size = detail::message_size(bytes.data());
  if (size < header_size || size - header_size > kind.largest_body) {
    throw_malformed(type, "its length is " + std::to_string(size - 1));
  }
  if (size > limit) {
    throw protocol_error{"the server sent a " + std::string{kind.name} + " of " +
                         std::to_string(size) + " bytes, and max_message_size is " +
                         std::to_string(limit)};
  }
  return size;
}

std::string_view body_reader::bytes(std::size_t count) {
  if (count > rest_.size()) throw_malformed(type_, "it ends too soon");
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return taken;
}

std::string_view body_reader::text() {
  const std::string_view taken = bytes(rest_.find('\0'));
  rest_.remove_prefix(1);
  return taken;
}

void body_reader::expect_end() const {
  if (!rest_.empty()) throw_malformed(type_, "it has bytes left over");
}

}  // namespace pgflume::wire
