#include "wire/row_scan.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include <pgflume/detail/layout.hpp>

#include "wire/message.hpp"

namespace pgflume::wire {
namespace {

using detail::load_big_endian;

class scanner {
 public:
  scanner(std::string_view bytes, std::size_t columns, std::size_t limit) noexcept
      : bytes_(bytes), columns_(columns), limit_(limit) {}

  // Each field's place depends on the length before it, so one row is a chain of slow loads.
  // Walking several rows side by side keeps the processor busy.
  template <std::size_t Lanes>
  bool accept() noexcept {
    std::array<std::size_t, Lanes> field{};
    std::array<std::size_t, Lanes> end{};
    std::size_t start = accepted_;
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < Lanes; ++lane) {
      const std::size_t size = row_size_at(start);
      if (size == 0) return false;
      field[lane] = start + detail::row_header_size;
      end[lane] = start += size;
    }
    for (std::size_t column = 0; column < columns_; ++column) {
#pragma GCC unroll 4
      for (std::size_t lane = 0; lane < Lanes; ++lane) {
        if (!skip_field(field[lane], start)) return false;
      }
    }
    std::size_t misfit = 0;
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < Lanes; ++lane) misfit |= field[lane] ^ end[lane];
    if (misfit != 0) return false;
    accepted_ = start;
    rows_ += Lanes;
    return true;
  }

  bool has_more() const noexcept {
    return accepted_ < bytes_.size() &&
           static_cast<backend>(bytes_[accepted_]) == backend::data_row;
  }
  row_run run() const noexcept { return {bytes_.substr(0, accepted_), rows_}; }

 private:
  // 0 unless a complete row with the right field count starts here.
  std::size_t row_size_at(std::size_t start) const noexcept {
    const std::size_t available = bytes_.size() - start;
    if (available < detail::row_header_size) return 0;
    const char* row = bytes_.data() + start;
    const std::size_t size = detail::message_size(row);
    const bool good = static_cast<backend>(*row) == backend::data_row &&
                      size >= detail::row_header_size && size <= std::min(available, limit_) &&
                      load_big_endian<std::uint16_t>(row + header_size) == columns_;
    return good ? size : 0;
  }

  // NULL is -1. Any other negative length, read as unsigned, overshoots every bound. A field that
  // overshoots only its own row is caught at the end, since positions never go back.
  bool skip_field(std::size_t& position, std::size_t bound) const noexcept {
    const auto length = load_big_endian<std::uint32_t>(bytes_.data() + position);
    const std::uint64_t next = std::uint64_t{position} + 4 + (length == UINT32_MAX ? 0 : length);
    position = static_cast<std::size_t>(next);
    return next <= bound;
  }

  std::string_view bytes_;
  std::size_t columns_;
  std::size_t limit_;
  std::size_t accepted_ = 0;
  std::size_t rows_ = 0;
};

}  // namespace

row_run scan_rows(std::string_view bytes, std::size_t columns, std::size_t limit) noexcept {
  // Fields are at most 2 GiB - 1 long, which the bound on the row must imply.
  scanner scan{bytes, columns, std::min<std::size_t>(limit, INT32_MAX)};
  // The only row of a look-up is not worth an attempt at four.
  if (!scan.accept<1>() || !scan.has_more()) return scan.run();
  while (scan.accept<4>()) {
  }
  while (scan.accept<1>()) {
  }
  return scan.run();
}

row_run scan_copy_data(std::string_view bytes, std::size_t limit) noexcept {
  std::string_view rest = bytes;
  std::size_t rows = 0;
  for (; rest.size() >= header_size && static_cast<backend>(rest.front()) == backend::copy_data;
       ++rows) {
    const std::size_t size = detail::message_size(rest.data());
    if (size < header_size || size > std::min(rest.size(), limit)) break;
    rest.remove_prefix(size);
  }
  return {bytes.substr(0, bytes.size() - rest.size()), rows};
}

}  // namespace pgflume::wire
