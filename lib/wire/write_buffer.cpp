#include "wire/write_buffer.hpp"

#include <array>
#include <cstdint>
#include <type_traits>

#include <pgflume/detail/layout.hpp>
#include <pgflume/error.hpp>

namespace pgflume::wire {
namespace {

// The server drops the connection at a longer message, without saying why.
constexpr std::size_t largest_message = 0x3fffffff - 1;
constexpr std::size_t largest_idle_buffer = std::size_t{1} << 20;
constexpr std::size_t largest_copy_data = std::size_t{256} << 10;

void check_size(std::size_t size) {
  if (size <= largest_message) return;
  throw usage_error{"the SQL or its parameters take " + std::to_string(size) +
                    " bytes, and PostgreSQL accepts less than 1 GiB"};
}

}  // namespace

template <std::integral T>
void write_buffer::put(T value) {
  std::array<char, sizeof(T)> encoded{};
  detail::store_big_endian(encoded.data(), value);
  bytes_.append(encoded.data(), encoded.size());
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

void write_buffer::end(std::size_t inserted) {
  const std::size_t length = bytes_.size() - message_start_ + inserted;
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
                        std::span<const wire_format> result_formats, std::string_view portal) {
  begin('B');
  put_text(portal);
  put_text(statement);
  put_list<wire_format>(parameters.formats);
  put(static_cast<std::uint16_t>(parameters.formats.size()));
  for (const detail::large_value& value : parameters.large) {
    large_.push_back({bytes_.size() + value.offset, outgoing_value{value}});
  }
  bytes_ += parameters.values;
  put_list(result_formats);
  end(parameters.size_in_bytes() - parameters.values.size());
}

void write_buffer::describe(target what, std::string_view name) {
  begin('D');
  bytes_ += static_cast<char>(what);
  put_text(name);
  end();
}

void write_buffer::execute(std::string_view portal, std::uint32_t rows) {
  begin('E');
  put_text(portal);
  put(rows);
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

void write_buffer::take_back(std::size_t size) noexcept {
  bytes_.resize(size);
  while (!large_.empty() && large_.back().at > size) large_.pop_back();
}

std::string_view write_buffer::unsent() {
  for (; is_at_large_value(); ++next_large_) {
    const std::string_view piece = large_[next_large_].value.unsent();
    if (!piece.empty()) return piece;
  }
  const std::size_t end = next_large_ < large_.size() ? large_[next_large_].at : bytes_.size();
  return std::string_view{bytes_}.substr(sent_, end - sent_);
}

void write_buffer::consume(std::size_t bytes) noexcept {
  if (is_at_large_value()) return large_[next_large_].value.consume(bytes);
  sent_ += bytes;
  if (sent_ < bytes_.size()) return;
  sent_ = next_large_ = 0;
  large_.clear();
  bytes_.clear();
  if (bytes_.capacity() > largest_idle_buffer) std::string{}.swap(bytes_);
}

}  // namespace pgflume::wire
