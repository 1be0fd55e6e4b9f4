#include "recording.hpp"

#include <cstdint>
#include <fstream>
#include <stdexcept>
#include <utility>

#include <pgflume/detail/layout.hpp>

namespace bench {
namespace {

using pgflume::detail::access;
using pgflume::detail::load_big_endian;

constexpr std::size_t batch_bytes = std::size_t{128} << 10;

pgflume::column_list columns_of(const char* row_description) {
  std::vector<pgflume::column> columns;
  const char* at = row_description + pgflume::detail::row_header_size;
  for (auto left = load_big_endian<std::uint16_t>(row_description + 5); left > 0; --left) {
    std::string name{at};
    at += name.size() + 1;
    columns.push_back(access::make<pgflume::column>(
        std::move(name), load_big_endian<pgflume::oid>(at + 6),
        load_big_endian<std::int32_t>(at + 12),
        pgflume::wire_format{load_big_endian<std::int16_t>(at + 16)}));
    at += 18;
  }
  return access::make<pgflume::column_list>(std::move(columns));
}

}  // namespace

recording::recording(const std::filesystem::path& file)
    : name_(file.stem()),
      size_(std::filesystem::file_size(file)),
      bytes_(size_ + pgflume::detail::row_padding) {
  std::ifstream{file, std::ios::binary}.read(bytes_.data(), static_cast<std::streamsize>(size_));
  if (!bytes().ends_with(std::string_view{"Z\0\0\0\5I", 6})) {
    throw std::runtime_error{file.string() + " is not a whole recording"};
  }
  cut_into_batches();
}

void recording::cut_into_batches() {
  std::size_t at = 0;
  while (at < size_) {
    const char* const first = &bytes_[at];
    if (*first == 'T') columns_ = pgflume::detail::make_shared_columns(columns_of(first));
    if (*first != 'D') {
      at += pgflume::detail::message_size(first);
      continue;
    }
    std::size_t size = 0;
    std::size_t count = 0;
    for (; size < batch_bytes && bytes_.at(at + size) == 'D'; ++count) {
      size += pgflume::detail::message_size(first + size);
    }
    batches_.push_back(access::make<pgflume::batch_view>(std::string_view{first, size}, count,
                                                         columns_.get(), rows_));
    rows_ += count;
    at += size;
  }
}

}  // namespace bench
