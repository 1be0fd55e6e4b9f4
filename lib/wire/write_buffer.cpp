#include "wire/write_buffer.hpp"

#include <array>
#include <cstdint>
#include <type_traits>

#include <pgflume/detail/layout.hpp>
#include <pgflume/error.hpp>

namespace pgflume {
namespace {

// The server drops the connection at a longer message, without saying why.
constexpr std::size_t largest_message = 0x3fffffff - 1;
constexpr std::size_t largest_idle_buffer = std::size_t{1} << 20;
constexpr std::size_t largest_copy_data = std::size_t{256} << 10;

template <std::integral T>
void append_integer(std::string& bytes, T value) {
  std::array<char, sizeof(T)> encoded{};
  detail::store_big_endian(encoded.data(), value);
  bytes.append(encoded.data(), encoded.size());
}

void check_size(std::size_t size) {
  if (size <= largest_message) return;
  throw usage_error{"the SQL or its parameters take " + std::to_string(size) +
                    " bytes, and PostgreSQL accepts less than 1 GiB"};
}

}  // namespace

void detail::parameter_list::add(oid type, wire_format format,
                                 std::optional<std::string_view> value) {
  const std::string_view bytes = value.value_or(std::string_view{});
  check_size(values.size() + bytes.size());
  append_integer(values, value ? static_cast<std::int32_t>(bytes.size()) : -1);
  values += bytes;
  types.push_back(type);
  formats.push_back(format);
}

namespace wire {

template <std::integral T>
void write_buffer::put(T value) {
  append_integer(bytes_, value);
}

template <class Code>
void write_buffer::put_list(std::span<const Code> codes) {
  if (codes.size() > UINT16_MAX) {
    throw usage_error{"a query has " + std::to_string(codes.size()) +
                      " parameters or result formats, and PostgreSQL accepts 65535"};
  }
  put(static_cast<std::uint16_t>(codes.size()));
  using number = std::conditional_t<std::is_same_v<Code, oid>, oid, std::int16_t>;
  for (const Code code : codes) put(static_cast<number>(code));
}

void write_buffer::put_text(std::string_view text) {
  if (const std::size_t at = text.find('\0'); at != std::string_view::npos) {
    throw usage_error{"the SQL has a NUL byte at offset " + std::to_string(at)};
  }
  check_size(text.size());
  bytes_ += text;
  bytes_ += '\0';
}

void write_buffer::begin(char type) {
  bytes_ += type;
  message_start_ = bytes_.size();
  put<std::uint32_t>(0);
}

void write_buffer::end() {
  const std::size_t length = bytes_.size() - message_start_;
  check_size(length);
  detail::store_big_endian(&bytes_[message_start_], static_cast<std::uint32_t>(length));
}

void write_buffer::query(std::string_view sql) {
  begin('Q');
  put_text(sql);
  end();
}

void write_buffer::parse(std::string_view statement, std::string_view sql,
                         std::span<const oid> types) {
  begin('P');
  put_text(statement);
  put_text(sql);
  put_list(types);
  end();
}

void write_buffer::bind(std::string_view statement, const detail::parameter_list& parameters,
                        std::span<const wire_format> result_formats) {
  begin('B');
  put_text({});
  put_text(statement);
  put_list<wire_format>(parameters.formats);
  put(static_cast<std::uint16_t>(parameters.formats.size()));
  bytes_ += parameters.values;
  put_list(result_formats);
  end();
}

void write_buffer::describe(target what, std::string_view name) {
  begin('D');
  bytes_ += static_cast<char>(what);
  put_text(name);
  end();
}

void write_buffer::execute(std::string_view portal) {
  begin('E');
  put_text(portal);
  put<std::uint32_t>(0);  // A row limit would turn off the server's parallel workers.
  end();
}

void write_buffer::close(target what, std::string_view name) {
  begin('C');
  bytes_ += static_cast<char>(what);
  put_text(name);
  end();
}

void write_buffer::flush() {
  begin('H');
  end();
}

void write_buffer::sync() {
  begin('S');
  end();
}

// The server holds a whole message in memory, and accepts none of 1 GiB. An empty one lets a load
// with nothing to send look for an error.
void write_buffer::copy_data(std::string_view bytes) {
  for (std::size_t at = 0; at == 0 || at < bytes.size(); at += largest_copy_data) {
    begin('d');
    bytes_ += bytes.substr(at, largest_copy_data);
    end();
  }
}

void write_buffer::copy_done() {
  begin('c');
  end();
}

void write_buffer::copy_fail(std::string_view reason) {
  begin('f');
  put_text(reason);
  end();
}

void write_buffer::consume(std::size_t bytes) noexcept {
  sent_ += bytes;
  if (sent_ < bytes_.size()) return;
  sent_ = 0;
  bytes_.clear();
  if (bytes_.capacity() > largest_idle_buffer) std::string{}.swap(bytes_);
}

}  // namespace wire
}  // namespace pgflume
