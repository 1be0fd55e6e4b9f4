// pgvector's `vector`: its length and a zero in 16 bits each, then the floats.
#include <cstring>

#include <pgflume/detail/fixed_width.hpp>

#include "format/arrow/column_builder.hpp"

namespace pgflume::format::arrow {
namespace {

class embedding_builder final : public column_builder {
 public:
  embedding_builder(const field& column, const std::shared_ptr<block_pool>& pool)
      : column_builder(pool), fixed_size_(column.list_size), ends_(pool), floats_(pool) {}

  void append(cursors fields) override {
    std::int32_t* ends = fixed_size_ == 0 ? ends_.extend(fields.size()) : nullptr;
    const auto end_list = [&] {
      if (ends != nullptr) *ends++ = static_cast<std::int32_t>(floats_.size() / sizeof(float));
    };
    const auto add = [&](std::string_view bytes) {
      append_floats(bytes);
      end_list();
    };
    // In a list of fixed size, a NULL takes its places too.
    const auto add_null = [&] {
      floats_.fill_to(floats_.size() + fixed_size_ * sizeof(float), 0);
      end_list();
    };
    for_each(fields, add, add_null);
  }
  std::size_t size_bytes() const noexcept override { return ends_.size_bytes() + floats_.size(); }

 private:
  void append_floats(std::string_view bytes) {
    const std::size_t count = detail::load_big_endian<std::uint16_t>(bytes.data());
    if (bytes.size() != (1 + count) * sizeof(float) || (fixed_size_ != 0 && count != fixed_size_)) {
      detail::reject("the vector does not have the length of its type");
    }
    char* const out = floats_.extend(count * sizeof(float));
    for (std::size_t at = 0; at < count * sizeof(float); at += sizeof(float)) {
      const auto bits = detail::load_big_endian<std::uint32_t>(bytes.data() + 4 + at);
      std::memcpy(out + at, &bits, sizeof bits);
    }
  }

  void move_values(array_contents& into) override {
    if (fixed_size_ == 0) into.buffers.push_back(ends_.take());
    array_contents items{floats_.size() / sizeof(float)};
    items.buffers.push_back(floats_.take());
    into.children.push_back(make_array(std::move(items)));
  }

  std::size_t fixed_size_;
  offsets ends_;
  buffer floats_;
};

}  // namespace

std::unique_ptr<column_builder> make_embedding_builder(const field& column,
                                                       const std::shared_ptr<block_pool>& pool) {
  return std::make_unique<embedding_builder>(column, pool);
}

}  // namespace pgflume::format::arrow
