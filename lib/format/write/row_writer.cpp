#include <pgflume/row_writer.hpp>

#include <algorithm>
#include <optional>
#include <string>

#include <pgflume/detail/oids.hpp>
#include <pgflume/error.hpp>

#include "format/write/encoder.hpp"
#include "format/write/failed_ending.hpp"

namespace pgflume {
namespace {

format::output_layout layout_of(const column_list& columns, const format_options& options) {
  format::output_layout layout{options, {}, {}};
  layout.settings.client_encoding = columns.empty() ? "UTF8" : columns[0].encoding();
  layout.settings.date_style = "ISO";  // Unknown here, but JSON Lines checks each date.
  for (const column& each : columns) {
    if (options.format != file_format::binary && each.format() != wire_format::text) {
      throw usage_error{"cannot write the column \"" + each.name() +
                        "\" as text: the query asked for it in binary"};
    }
    if (options.format == file_format::jsonl &&
        format::needs_server_json(each.type_oid(), layout.settings)) {
      throw usage_error{"cannot write the column \"" + each.name() + "\" (" +
                        detail::sql_type_name(each.type_oid()) +
                        ") as JSON: select to_json() of it, or use export_query"};
    }
    layout.columns.push_back({each.name(), each.type_oid(), each.format()});
  }
  return layout;
}

// Refused options must leave the sink as it was. A new encoder writes nothing.
format::output_layout checked_for(byte_sink& sink, format::output_layout layout) {
  format::make_encoder(sink, layout);
  return layout;
}

bool travel_alike(const column& one, const column& other) {
  return one.type_oid() == other.type_oid() && one.format() == other.format() &&
         one.encoding() == other.encoding();
}

}  // namespace

class row_writer::state {
 public:
  explicit state(byte_sink& sink) : output_(sink, {}) {}

  state(byte_sink& sink, const column_list& columns, const format::output_layout& layout)
      : output_(sink, layout.options),
        declared_(columns),
        encoder_(format::make_encoder(output_, layout)) {
    encoder_->write_header();
  }

  void write(row_view first, std::string_view messages) {
    if (&first.columns() != columns_.get()) [[unlikely]] {
      accept(first.columns());
    }
    encoder_->write(messages, first.index());
  }

  void flush() {
    if (encoder_) encoder_->flush();
  }

  void finish() {
    if (output_.is_finished()) return;
    if (encoder_) encoder_->write_trailer();
    flush();
    columns_.reset();  // Sends a later row through `accept`.
    output_.finish();
  }

 private:
  [[gnu::noinline]] void accept(const column_list& columns) {
    if (output_.is_finished()) {
      throw usage_error{"cannot write a row: the row_writer has been finished"};
    }
    if (!declared_) {
      const format::output_layout layout = layout_of(columns, {});
      if (!encoder_ || layout.settings.client_encoding != encoding_) {
        flush();
        encoder_ = format::make_encoder(output_, layout);
        encoding_ = layout.settings.client_encoding;
      }
    } else if (!std::equal(columns.begin(), columns.end(), declared_->begin(), declared_->end(),
                           travel_alike)) {
      throw usage_error{
          "the row's columns differ from the row_writer's in number, type, format or encoding"};
    }
    columns_ = detail::share(columns);
  }

  format::guarded_stream output_;
  // Without these it writes plain COPY text, for which only the encoding matters.
  std::optional<column_list> declared_;
  std::string encoding_;
  std::unique_ptr<format::encoder> encoder_;
  // Owned, so that another result's columns cannot turn up at the same address.
  std::shared_ptr<const column_list> columns_;
};

row_writer::row_writer(byte_sink& sink) : state_(std::make_unique<state>(sink)) {}

row_writer::row_writer(byte_sink& sink, const column_list& columns, const format_options& options)
    : state_(
          std::make_unique<state>(sink, columns, checked_for(sink, layout_of(columns, options)))) {}

row_writer::~row_writer() = default;

void row_writer::write(batch_view rows) {
  if (rows.empty()) return;
  state_->write(*rows.begin(), {detail::access::message(rows), rows.size_bytes()});
}

void row_writer::write(row_view row) {
  const char* const message = detail::access::message(row);
  state_->write(row, {message, detail::message_size(message)});
}

void row_writer::flush() { state_->flush(); }

void row_writer::finish() { state_->finish(); }

}  // namespace pgflume
