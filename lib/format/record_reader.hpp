#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <pgflume/byte_source.hpp>
#include <pgflume/input_options.hpp>

#include "format/records.hpp"

namespace pgflume::format {

/// What a reader has settled about its file.
struct input_layout {
  file_format format = file_format::text;
  char delimiter = '\t';
  /// The columns that the file gives values for, in the order of a batch's fields.
  std::vector<table_column> columns;
  /// PostgreSQL's name for the encoding of the fields' text.
  std::string encoding;
  /// What must come before and after raw records for them to be a file like this one.
  std::string raw_header{};
  std::string raw_trailer{};
  /// A manifest vouches that the server printed these values, so none is respelled or doubted.
  bool is_export_part = false;
};

/// The session's settings that bear on how the server reads text, as SHOW gives them.
struct input_settings {
  std::string date_style;
  std::string time_zone;
  std::string server_encoding;
  int server_version = 0;  ///< As `server_version_num`.
  /// How the server prints -1234567.891 as `money`, which shows the marks of its `lc_monetary`.
  std::string money_sample = "-$1,234,567.89";
  bool has_array_nulls = true;
  /// Those of `time_zone`, if they were looked up.
  std::shared_ptr<const types::zone_offsets> zone{};
};

/// Splits one file into records, in flat memory. The fields of a binary file are binary, and all
/// others are text.
class record_reader {
 public:
  record_reader() = default;
  record_reader(const record_reader&) = delete;
  record_reader& operator=(const record_reader&) = delete;
  virtual ~record_reader() = default;

  virtual const input_layout& layout() const noexcept = 0;
  /// Refills the batch from about 256 KiB of the file, or returns false at its end. Throws
  /// `value_error`, naming the line, for a fault after which no record's start can be trusted.
  virtual bool next(record_batch& batch) = 0;
  /// After the end: whether the last line had no line ending, as when a stream is cut.
  virtual bool ends_mid_line() const noexcept = 0;
};

/// What is known of a file apart from its bytes.
struct input_origin {
  /// A `stream` most likely comes straight from a dump. A manifest vouches for an `export_part`.
  enum kind_type { stream, file, export_part } kind = stream;
  /// What its name says, where the options give no format.
  std::optional<file_format> named_format{};
};

/// Reads the start of `source`, which must outlive the reader, and matches it to the table. Throws
/// `usage_error`, `type_error` or `value_error` where they do not fit.
std::unique_ptr<record_reader> open_records(byte_source& source, const input_options& options,
                                            const std::vector<table_column>& table,
                                            const std::string& client_encoding,
                                            const note_handler& note, input_origin origin = {},
                                            std::size_t block_size = std::size_t{256} << 10);

}  // namespace pgflume::format
