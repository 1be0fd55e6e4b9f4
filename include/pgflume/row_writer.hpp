#pragma once

#include <memory>

#include <pgflume/batch_view.hpp>
#include <pgflume/byte_sink.hpp>
#include <pgflume/detail/api.hpp>
#include <pgflume/row_view.hpp>

namespace pgflume {

/// Writes rows as COPY text, byte for byte the server's, through one small buffer however large a
/// row is. For one thread at a time. If the sink throws, the exception passes on and the output is
/// incomplete.
class PGFLUME_API row_writer {
 public:
  /// `sink` must outlive it.
  explicit row_writer(byte_sink& sink);
  row_writer(const row_writer&) = delete;
  row_writer& operator=(const row_writer&) = delete;
  /// Drops whatever was not flushed.
  ~row_writer();

  /// Throws `usage_error` if a column is in binary format.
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
