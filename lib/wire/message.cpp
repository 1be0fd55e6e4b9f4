#include "wire/message.hpp"

#include <array>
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
constexpr message_kind kind_of(backend type) noexcept {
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
  return {};
}

// For each type byte, the size of the largest whole message, or 0 if there is no such type.
constexpr std::array<std::uint32_t, 256> largest_sizes = [] {
  std::array<std::uint32_t, 256> sizes{};
  for (std::size_t byte = 0; byte < sizes.size(); ++byte) {
    const message_kind kind = kind_of(static_cast<backend>(byte));
    if (!kind.name.empty())
      sizes[byte] = static_cast<std::uint32_t>(kind.largest_body + header_size);
  }
  return sizes;
}();

[[noreturn, gnu::noinline]] void refuse_size(backend type, std::size_t size, std::size_t limit) {
  if (size < header_size || size > largest_sizes[static_cast<unsigned char>(type)]) {
    throw_malformed(type, "its length is " + std::to_string(size - 1));
  }
  throw protocol_error{"the server sent a " + std::string{name_of(type)} + " of " +
                       std::to_string(size) + " bytes, and max_message_size is " +
                       std::to_string(limit)};
}

}  // namespace

std::string_view name_of(backend type) {
  const std::string_view name = kind_of(type).name;
  if (!name.empty()) return name;
  throw protocol_error{"the server sent a message of unknown type " +
                       std::to_string(static_cast<unsigned char>(type))};
}

void throw_malformed(backend type, std::string_view fault) {
  throw protocol_error{"the server sent a malformed " + std::string{name_of(type)} + ": " +
                       std::string{fault}};
}

std::size_t checked_size(std::string_view bytes, std::size_t limit) {
  if (bytes.size() < header_size) return 0;
  const std::size_t size = detail::message_size(bytes.data());
  if (size < header_size || size > limit ||
      size > largest_sizes[static_cast<unsigned char>(bytes.front())]) {
    refuse_size(static_cast<backend>(bytes.front()), size, limit);
  }
  return size;
}

}  // namespace pgflume::wire
