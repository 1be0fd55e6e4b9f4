// Prints the columns that have a `printer`, and gives the rows to another encoder, which takes
// those columns for the server's own text.
#include <pgflume/detail/oids.hpp>
#include <pgflume/error.hpp>

#include "format/write/encoder.hpp"
#include "types/containers/printer.hpp"

namespace pgflume::format {
namespace {

output_layout as_printed(output_layout layout) {
  for (output_column& column : layout.columns) {
    if (!column.printer) continue;
    const bool is_json =
        layout.options.format == file_format::jsonl && column.printer->is_array_of_numbers();
    if (column.type != detail::oids::timestamptz) {
      column.type = is_json ? detail::oids::json : detail::oids::text;
    }
    column.wire = wire_format::text;
    column.printer = nullptr;
  }
  return layout;
}

class printing_encoder final : public encoder {
 public:
  printing_encoder(byte_sink& sink, const output_layout& layout)
      : columns_(layout.columns),
        is_json_(layout.options.format == file_format::jsonl),
        next_(make_encoder(sink, as_printed(layout))) {}

  void write_header() override { next_->write_header(); }
  void write_trailer() override { next_->write_trailer(); }
  void flush() override { next_->flush(); }

  void write(std::string_view messages, std::uint64_t first_row) override {
    printed_.clear();
    write_through(messages, first_row);
    if (printed_.capacity() > largest_kept) std::string{}.swap(printed_);
  }

 private:
  /// Small enough to be still in the CPU's cache when the next encoder reads it.
  static constexpr std::size_t passed_at_once = std::size_t{32} << 10;
  static constexpr std::size_t largest_kept = std::size_t{1} << 20;

  void write_through(std::string_view messages, std::uint64_t first_row) {
    types::string_tail out{printed_};
    for (std::uint64_t row = first_row; !messages.empty();) {
      const std::string_view message = messages.substr(0, detail::message_size(messages.data()));
      messages.remove_prefix(message.size());
      print_row(message, row++, out);
      if (out.size() < passed_at_once && !messages.empty()) continue;
      out.room(detail::row_padding);
      next_->write({out.at(0), out.size()}, first_row);
      out.cut_to(0);
      first_row = row;
    }
  }

  void print_row(std::string_view message, std::uint64_t row, types::string_tail& out) const {
    const std::size_t start = out.size();
    const char* uncopied = message.data();
    const char* in = uncopied + detail::row_header_size;
    for (const output_column& column : columns_) {
      const auto length = detail::load_big_endian<std::int32_t>(in);
      in += sizeof length;
      if (length < 0) continue;
      const std::string_view field{in, static_cast<std::size_t>(length)};
      in += length;
      if (!column.printer) continue;
      out.append({uncopied, field.data()});
      uncopied = in;
      const std::size_t value = out.size();
      const types::printer& type = *column.printer;
      if (!(is_json_ && type.is_array_of_numbers() ? type.print_json(field, out)
                                                   : type.print(field, out))) {
        refuse(column, row, "its bytes are no " + column.type_name);
      }
      if (out.size() - start + message.size() > INT32_MAX) {
        refuse(column, row, "the row's text would pass 2 GiB");
      }
      out.set_word(value - 4, out.size() - value);
    }
    out.append({uncopied, in});
    out.set_word(start + 1, out.size() - start - 1);
  }

  [[noreturn]] static void refuse(const output_column& column, std::uint64_t row,
                                  const std::string& reason) {
    throw value_error{"cannot write the column \"" + column.name + "\" of the row at index " +
                      std::to_string(row) + ": " + reason};
  }

  std::vector<output_column> columns_;
  bool is_json_;
  std::unique_ptr<encoder> next_;
  std::string printed_;
};

}  // namespace

std::unique_ptr<encoder> make_printing_encoder(byte_sink& sink, const output_layout& layout) {
  return std::make_unique<printing_encoder>(sink, layout);
}

}  // namespace pgflume::format
