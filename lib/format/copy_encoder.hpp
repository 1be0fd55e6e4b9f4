#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "format/record_reader.hpp"

namespace pgflume::format {

/// The session's settings that bear on how the server reads text, as SHOW gives them.
struct input_settings {
  std::string date_style;
  std::string time_zone;
  std::string server_encoding;
  int server_version = 0;  ///< As `server_version_num`.
  /// How the server prints -1234567.891 as `money`, which shows the marks of its `lc_monetary`.
  std::string money_sample = "-$1,234,567.89";
};

/// Rewrites people's spellings of numbers, times, money and bytes as the server's own. It sees a
/// file's batches in order, on one thread, and adds a fault for a value that has two readings.
class respeller {
 public:
  respeller(const input_layout& layout, const input_options& options,
            const input_settings& settings, note_handler note);
  respeller(const respeller&) = delete;
  respeller& operator=(const respeller&) = delete;
  ~respeller();

  /// Adds a block to the batch's storage if it changes a value. Throws `value_error`, naming both
  /// lines, where a decimal comma casts doubt on a number that has already passed.
  void respell(record_batch& batch);

 private:
  class state;
  std::unique_ptr<state> state_;
};

/// Turns records into the rows of a COPY, whose encoding is the layout's. Threads may share one.
class copy_encoder {
 public:
  copy_encoder(const input_layout& layout, const input_settings& settings);
  copy_encoder(const copy_encoder&) = delete;
  copy_encoder& operator=(const copy_encoder&) = delete;
  ~copy_encoder();

  /// Whether every column has some spelling that can be sent in binary.
  bool can_send_binary() const noexcept;

  // Both append records `first` up to `last`, none of them faulty, with no header or trailer.

  /// Stops before the first record with a value that the server might read differently, and returns
  /// its index, or else `last`.
  std::size_t append_binary(const record_batch& batch, std::size_t first, std::size_t last,
                            std::string& out) const;
  /// Default COPY text, one line a record. Not for a binary file.
  void append_text(const record_batch& batch, std::size_t first, std::size_t last,
                   std::string& out) const;

 private:
  class state;
  std::unique_ptr<state> state_;
};

}  // namespace pgflume::format
