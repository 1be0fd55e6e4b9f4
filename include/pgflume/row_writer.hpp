#pragma once

#include <memory>

#include <pgflume/batch_view.hpp>
#include <pgflume/byte_sink.hpp>
#include <pgflume/detail/api.hpp>
#include <pgflume/format_options.hpp>
#include <pgflume/row_view.hpp>

namespace pgflume {

/// Writes rows that you fetched, as the server's COPY would, through one small buffer however large
/// a row is. For one thread at a time. If the sink throws, the exception passes on and the output
/// is incomplete.
class PGFLUME_API row_writer {
 public:
  /// For default COPY text, and rows of any columns. `sink` must outlive it.
  explicit row_writer(byte_sink& sink);
  /// For any format, and rows with columns like these. Starts the output with the format's header.
  /// Throws `usage_error` for bad options, and unless the columns are all in binary for
  /// `file_format::binary` and all in text for the rest.
  row_writer(byte_sink& sink, const column_list& columns, const format_options& options);
  row_writer(const row_writer&) = delete;
  row_writer& operator=(const row_writer&) = delete;
  /// Drops whatever was not flushed. If an exception ends it before `finish()`, it also abandons
  /// the sink, so that no loader takes the output for whole.
  ~row_writer();

  /// Throws `usage_error` if the columns do not suit the writer, or after `finish`.
  void write(batch_view rows);
  void write(row_view row);

  /// Passes every row written so far to the sink.
  void flush();

  /// Flushes and ends the output. Call it once the query has ended: until then an `output_file`
  /// refuses to commit.
  void finish();

 private:
  class state;
  std::unique_ptr<state> state_;
};

}  // namespace pgflume
