#include "recording.hpp"

#include <fstream>
#include <stdexcept>

#include <pgflume/detail/layout.hpp>

#include "wire/backend.hpp"
#include "wire/row_scan.hpp"

namespace bench {

namespace wire = pgflume::wire;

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
  for (std::string_view rest = bytes(); !rest.empty();) {
    const wire::row_run run =
        columns_ ? wire::scan_rows(rest.substr(0, read_size), columns_->size(), size_)
                 : wire::row_run{};
    if (run.rows > 0) {
      batches_.push_back(pgflume::detail::access::make<pgflume::batch_view>(run.messages, run.rows,
                                                                            columns_.get(), rows_));
      rows_ += run.rows;
      rest.remove_prefix(run.messages.size());
    } else {
      rest.remove_prefix(take_other_message(rest));
    }
  }
}

std::size_t recording::take_other_message(std::string_view rest) {
  const std::size_t size = wire::checked_size(rest, rest.size());
  const auto type = static_cast<wire::backend>(rest.front());
  if (size == 0 || size > rest.size() || type == wire::backend::data_row) {
    throw std::runtime_error{name_ + " has a message that is malformed, or larger than a read"};
  }
  if (type == wire::backend::row_description) {
    const std::string_view body = rest.substr(wire::header_size, size - wire::header_size);
    columns_ = pgflume::detail::make_shared_columns(wire::parse_columns({type, body}, "UTF8"));
  }
  return size;
}

}  // namespace bench
