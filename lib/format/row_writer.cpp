#include <pgflume/row_writer.hpp>

#include <optional>
#include <string>
#include <utility>

#include <pgflume/error.hpp>

#include "format/text_encoder.hpp"

namespace pgflume {

class row_writer::state {
 public:
  explicit state(byte_sink& sink) : sink_(sink) {}

  void write(const column_list& columns, std::string_view messages) {
    if (&columns != columns_.get()) [[unlikely]] {
      accept(columns);
    }
    encoder_->write(messages);
  }

  void flush() {
    if (encoder_) encoder_->flush();
  }

  void finish() {
    flush();
    if (!std::exchange(finished_, true)) --sink_.unfinished_writers_;
  }

 private:
  [[gnu::noinline]] void accept(const column_list& columns) {
    for (const column& each : columns) {
      if (each.format() != wire_format::text) {
        throw usage_error{"cannot write the column \"" + each.name() +
                          "\" as COPY text: the query asked for it in binary"};
      }
    }
    const std::string encoding = columns.empty() ? encoding_ : columns[0].encoding();
    if (!encoder_ || encoding != encoding_) {
      flush();
      encoder_.emplace(sink_, format::fastest_escaper(encoding));
      encoding_ = encoding;
    }
    columns_ = detail::share(columns);
  }

  byte_sink& sink_;
  bool finished_ = false;
  std::string encoding_;
  std::optional<format::text_encoder> encoder_;
  // Owned, so that another result's columns cannot turn up at the same address.
  std::shared_ptr<const column_list> columns_;
};

row_writer::row_writer(byte_sink& sink) : state_(std::make_unique<state>(sink)) {
  ++sink.unfinished_writers_;
}

row_writer::~row_writer() = default;

void row_writer::write(batch_view rows) {
  if (rows.empty()) return;
  state_->write(rows.columns(), {detail::access::message(rows), rows.size_bytes()});
}

void row_writer::write(row_view row) {
  const char* const message = detail::access::message(row);
  state_->write(row.columns(), {message, detail::message_size(message)});
}

void row_writer::flush() { state_->flush(); }

void row_writer::finish() { state_->finish(); }

}  // namespace pgflume
