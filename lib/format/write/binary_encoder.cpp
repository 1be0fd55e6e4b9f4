#include <cstring>
#include <utility>
#include <vector>

#include <pgflume/detail/layout.hpp>
#include <pgflume/error.hpp>

#include "base/copy_format.hpp"
#include "format/binary_header.hpp"
#include "format/write/encoder.hpp"

namespace pgflume::format {
namespace {

class binary_encoder final : public encoder {
 public:
  binary_encoder(byte_sink& sink, binary_description description)
      : sink_(sink), description_(std::move(description)) {}

  void write_header() override { append(make_binary_header(description_)); }
  void write_trailer() override { append(binary_trailer); }

  // After its type and length, a DataRow is already a tuple of the file.
  void write(std::string_view messages, std::uint64_t /*first_row*/) override {
    constexpr std::size_t framing = 5;
    while (!messages.empty()) {
      const std::size_t size = detail::message_size(messages.data());
      append({messages.data() + framing, size - framing});
      messages.remove_prefix(size);
    }
  }

  void flush() override {
    if (used_ != 0) sink_.write({buffer_.data(), std::exchange(used_, 0)});
  }

 private:
  static constexpr std::size_t capacity = std::size_t{128} << 10;

  void append(std::string_view bytes) {
    if (bytes.size() > capacity - used_) [[unlikely]] {
      flush();
      if (bytes.size() > capacity) return sink_.write(bytes);
    }
    std::memcpy(buffer_.data() + used_, bytes.data(), bytes.size());
    used_ += bytes.size();
  }

  byte_sink& sink_;
  binary_description description_;
  std::vector<char> buffer_ = std::vector<char>(capacity);
  std::size_t used_ = 0;
};

}  // namespace

std::unique_ptr<encoder> make_binary_encoder(byte_sink& sink, const output_layout& layout) {
  binary_description description{layout.settings.client_encoding, {}};
  for (const output_column& column : layout.columns) {
    if (column.wire != wire_format::binary) {
      throw usage_error{"cannot write the column \"" + column.name +
                        "\" as COPY binary: the query asked for it as text"};
    }
    description.columns.push_back({column.name, column.type, column.type_name});
  }
  return std::make_unique<binary_encoder>(sink, std::move(description));
}

}  // namespace pgflume::format
