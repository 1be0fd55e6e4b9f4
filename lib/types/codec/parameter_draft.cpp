#include <new>
#include <string>
#include <string_view>

#include <pgflume/detail/oids.hpp>
#include <pgflume/detail/parameters.hpp>
#include <pgflume/error.hpp>

#include "types/type_table.hpp"

namespace pgflume::detail {
namespace {

constexpr std::size_t size_limit = std::size_t{1} << 30;
constexpr std::size_t smallest_large_value = std::size_t{64} << 10;

std::string failure_of(std::size_t position, std::string_view reason) {
  return "cannot send parameter $" + std::to_string(position + 1) + ": " + std::string{reason};
}

bool has_backslash_after_high_byte(std::string_view text) noexcept {
  for (std::size_t at = text.find('\\', 1); at != text.npos; at = text.find('\\', at + 1)) {
    if (static_cast<unsigned char>(text[at - 1]) > 0x7F) return true;
  }
  return false;
}

void require_room(std::size_t position, std::uint64_t size) {
  if (size < size_limit) return;
  throw usage_error{failure_of(position, "the parameters take " + std::to_string(size) +
                                             " bytes, and PostgreSQL accepts less than 1 GiB")};
}

}  // namespace

void append_parameter(parameter_list& list, const streamed_value& value,
                      std::span<const fixed_type> fixed_types) {
  const std::size_t position = list.types.size();
  oid type = value.is_text() ? 0 : oids::bytea;
  if (position < fixed_types.size()) type = fixed_types[position].type;
  if (!value.is_text() && type != oids::bytea) {
    throw type_error{failure_of(
        position, "it is bytea, and the prepared statement takes " + sql_type_name(type))};
  }
  require_room(position, value.size());
  require_room(position, list.size_in_bytes() + value.size());
  parameter_draft draft{list};
  list.add(type, value.is_text() ? wire_format::text : wire_format::binary,
           large_value{.size = static_cast<std::size_t>(value.size()),
                       .source = std::make_shared<source_use>(source_use{&value.source()})});
  draft.keep();
}

void require_convertible(std::size_t position, oid sent, std::size_t dimensions, oid fixed) {
  if (types::keeps_value(sent, dimensions, fixed)) return;
  const std::string name = sql_type_name(sent == 0 ? oids::array_of(oids::text) : sent);
  throw type_error{failure_of(position, "it is " + name + ", and the prepared statement takes " +
                                            sql_type_name(fixed) + ": cast $" +
                                            std::to_string(position + 1) + " to " + name +
                                            " in the SQL, or pass another type")};
}

void rethrow_for_set(std::uint64_t number) {
  const std::string place = "parameter set " + std::to_string(number) + ": ";
  try {
    throw;
  } catch (const value_error& cause) {
    throw value_error{place + cause.what()};
  } catch (const type_error& cause) {
    throw type_error{place + cause.what()};
  } catch (const usage_error& cause) {
    throw usage_error{place + cause.what()};
  }
}

void parameter_draft::keep_value(oid type, wire_format format, bool escapes,
                                 std::span<const std::string_view> attribute_names) {
  require_room(count_, list_.size_in_bytes());
  const auto value = std::string_view{list_.values}.substr(size_ + sizeof(std::int32_t));
  if (format == wire_format::text) {
    if (value.find('\0') != value.npos) {
      throw value_error{
          failure_of(count_, "SQL text cannot hold a NUL byte, so send such data as bytes")};
    }
    if (escapes && has_backslash_after_high_byte(value)) {
      list_.needs_ascii_safe_encoding = true;
    }
  }
  if (!attribute_names.empty()) list_.named.push_back({count_, attribute_names});
  if (const std::size_t size = value.size(); size >= smallest_large_value) {
    std::string earlier = list_.values.substr(0, size_);
    const auto owner = std::make_shared<std::string>();
    *owner = std::exchange(list_.values, std::move(earlier));
    list_.add(type, format, large_value{.size = size, .owner = owner});
    return keep();
  }
  store_big_endian(&list_.values[size_], static_cast<std::int32_t>(value.size()));
  list_.types.push_back(type);
  list_.formats.push_back(format);
  keep();
}

void parameter_draft::refuse(const std::exception& cause) const {
  if (dynamic_cast<const std::bad_alloc*>(&cause) != nullptr) throw;
  throw value_error{failure_of(count_, cause.what())};
}

void parameter_draft::take_back() noexcept {
  list_.types.truncate(count_);
  list_.formats.truncate(count_);
  list_.values.resize(size_);
  std::erase_if(list_.large, [this](const large_value& value) { return value.offset > size_; });
  std::erase_if(list_.named, [this](const auto& each) { return each.position >= count_; });
  list_.needs_ascii_safe_encoding = needed_ascii_safe_encoding_;
}

}  // namespace pgflume::detail
