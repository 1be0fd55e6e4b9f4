#include "wire/write_buffer.hpp"

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <string>
#include <type_traits>

#include <pgflume/detail/layout.hpp>
#include <pgflume/error.hpp>

namespace pgflume::wire {
namespace {

// The server drops the connection at a longer message, without saying why.
constexpr std::size_t largest_message = 0x3fffffff - 1;
constexpr std::size_t largest_idle_buffer = std::size_t{1} << 20;
constexpr std::size_t largest_copy_data = std::size_t{256} << 10;

[[noreturn]] void refuse_message(std::size_t size) {
  throw usage_error{"the SQL or its parameters take " + std::to_string(size) +
                    " bytes, and PostgreSQL accepts less than 1 GiB"};
}

[[noreturn]] void refuse_count(std::size_t count) {
  throw usage_error{"a query has " + std::to_string(count) +
                    " parameters or result formats, and PostgreSQL accepts 65535"};
}

[[noreturn]] void refuse_nul(std::size_t at) {
  throw usage_error{"the SQL has a NUL byte at offset " + std::to_string(at)};
}

// A message's parts are integers, plain bytes, and these two. Each has a size and can be put.
struct c_string {
  std::string_view text;
};

template <class Code>
struct code_list {
  using number = std::conditional_t<std::is_same_v<Code, oid>, oid, std::int16_t>;
  std::span<const Code> codes;
};

template <std::integral T>
std::size_t size_of_part(T /*value*/) noexcept {
  return sizeof(T);
}

std::size_t size_of_part(std::string_view bytes) noexcept { return bytes.size(); }

std::size_t size_of_part(c_string part) noexcept { return part.text.size() + 1; }

template <class Code>
std::size_t size_of_part(code_list<Code> part) {
  if (part.codes.size() > UINT16_MAX) refuse_count(part.codes.size());
  return sizeof(std::uint16_t) + part.codes.size() * sizeof(typename code_list<Code>::number);
}

template <std::integral T>
char* put_part(char* out, T value) noexcept {
  detail::store_big_endian(out, value);
  return out + sizeof value;
}

char* put_part(char* out, std::string_view bytes) noexcept {
  return std::copy(bytes.begin(), bytes.end(), out);
}

char* put_part(char* out, c_string part) noexcept {
  return put_part(put_part(out, part.text), '\0');
}

template <class Code>
char* put_part(char* out, code_list<Code> part) noexcept {
  out = put_part(out, static_cast<std::uint16_t>(part.codes.size()));
  for (const Code code : part.codes) {
    out = put_part(out, static_cast<typename code_list<Code>::number>(code));
  }
  return out;
}

// Only SQL comes from the user. The names of statements and portals are the library's own.
c_string checked_sql(std::string_view sql) {
  if (const std::size_t at = sql.find('\0'); at != std::string_view::npos) refuse_nul(at);
  return {sql};
}

}  // namespace

template <class... Parts>
void write_buffer::add(char type, std::size_t inserted, const Parts&... parts) {
  const std::size_t length = (sizeof(std::uint32_t) + ... + size_of_part(parts));
  if (length + inserted > largest_message) refuse_message(length + inserted);
  if (size_ + 1 + length > capacity_) grow(size_ + 1 + length);
  [[maybe_unused]] char* out =
      put_part(put_part(bytes_.get() + size_, type), static_cast<std::uint32_t>(length + inserted));
  ((out = put_part(out, parts)), ...);
  size_ += 1 + length;
}

void write_buffer::grow(std::size_t size) {
  const std::size_t capacity = std::max({size, 2 * capacity_, std::size_t{256}});
  auto larger = std::make_unique_for_overwrite<char[]>(capacity);  // NOLINT(*-c-arrays)
  std::copy_n(bytes_.get(), size_, larger.get());
  bytes_ = std::move(larger);
  capacity_ = capacity;
}

void write_buffer::query(std::string_view sql) { add('Q', 0, checked_sql(sql)); }

void write_buffer::parse(std::string_view statement, std::string_view sql,
                         std::span<const oid> types) {
  add('P', 0, c_string{statement}, checked_sql(sql), code_list<oid>{types});
}

void write_buffer::bind(std::string_view statement, const detail::parameter_list& parameters,
                        std::span<const wire_format> result_formats, std::string_view portal) {
  const code_list<wire_format> results{result_formats};
  const std::string_view values = parameters.values;
  add('B', parameters.size_in_bytes() - values.size(), c_string{portal}, c_string{statement},
      code_list<wire_format>{parameters.formats},
      static_cast<std::uint16_t>(parameters.formats.size()), values, results);
  for (const detail::large_value& value : parameters.large) {
    const std::size_t values_start = size_ - size_of_part(results) - values.size();
    large_.push_back({values_start + value.offset, outgoing_value{value}});
  }
}

void write_buffer::describe(target what, std::string_view name) {
  add('D', 0, static_cast<char>(what), c_string{name});
}

void write_buffer::execute(std::string_view portal, std::uint32_t rows) {
  add('E', 0, c_string{portal}, rows);
}

void write_buffer::close(target what, std::string_view name) {
  add('C', 0, static_cast<char>(what), c_string{name});
}

void write_buffer::flush() { add('H', 0); }

void write_buffer::sync() { add('S', 0); }

// The server holds a whole message in memory, and accepts none of 1 GiB. An empty one lets a load
// with nothing to send look for an error.
void write_buffer::copy_data(std::string_view bytes) {
  for (std::size_t at = 0; at == 0 || at < bytes.size(); at += largest_copy_data) {
    add('d', 0, bytes.substr(at, largest_copy_data));
  }
}

void write_buffer::copy_done() { add('c', 0); }

void write_buffer::copy_fail(std::string_view reason) { add('f', 0, c_string{reason}); }

void write_buffer::take_back(std::size_t size) noexcept {
  size_ = size;
  while (!large_.empty() && large_.back().at > size) large_.pop_back();
}

std::string_view write_buffer::unsent() {
  for (; is_at_large_value(); ++next_large_) {
    const std::string_view piece = large_[next_large_].value.unsent();
    if (!piece.empty()) return piece;
  }
  const std::size_t end = next_large_ < large_.size() ? large_[next_large_].at : size_;
  return {bytes_.get() + sent_, end - sent_};
}

void write_buffer::consume(std::size_t bytes) noexcept {
  if (is_at_large_value()) return large_[next_large_].value.consume(bytes);
  sent_ += bytes;
  if (sent_ < size_) return;
  size_ = sent_ = next_large_ = 0;
  large_.clear();
  if (capacity_ <= largest_idle_buffer) return;
  bytes_.reset();
  capacity_ = 0;
}

}  // namespace pgflume::wire
