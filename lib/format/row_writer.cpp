#include <pgflume/row_writer.hpp>

#include <string>

#include <pgflume/connection.hpp>
#include <pgflume/error.hpp>

#include "format/text_encoder.hpp"

namespace pgflume {
namespace {

std::string encoding_of(const connection& source) {
  return source.reported_setting("client_encoding").value_or("");
}

}  // namespace

class row_writer::state {
 public:
  state(byte_sink& sink, const connection& source)
      : source_(source),
        encoding_(encoding_of(source)),
        encoder_(sink, format::fastest_escaper(encoding_)) {}

  void write(const column_list& columns, std::string_view messages) {
    if (&columns != columns_.get()) [[unlikely]] {
      accept(columns);
    }
    encoder_.write(messages);
  }

  void flush() { encoder_.flush(); }

  void finish() {
    flush();
    // A closed connection may no longer know its settings.
    if (const std::string now = encoding_of(source_); !now.empty() && now != encoding_) {
      throw error{"the query changed client_encoding from " + encoding_ + " to " + now +
                  " while it ran, so its rows are not what COPY would write: set the encoding "
                  "when connecting instead"};
    }
  }

 private:
  [[gnu::noinline]] void accept(const column_list& columns) {
    for (const column& each : columns) {
      if (each.format() != wire_format::text) {
        throw usage_error{"cannot write the column \"" + each.name() +
                          "\" as COPY text: the query asked for it in binary"};
      }
    }
    columns_ = detail::share(columns);
  }

  const connection& source_;
  std::string encoding_;
  format::text_encoder encoder_;
  // Owned, so that another result's columns cannot turn up at the same address.
  std::shared_ptr<const column_list> columns_;
};

row_writer::row_writer(byte_sink& sink, const connection& source)
    : state_(std::make_unique<state>(sink, source)) {}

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
