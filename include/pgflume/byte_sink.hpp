#pragma once

#include <string_view>

#include <pgflume/detail/api.hpp>

namespace pgflume {

/// Where formatted output goes. Derive from it to send rows anywhere.
class PGFLUME_API byte_sink {
 public:
  byte_sink() = default;
  byte_sink(const byte_sink&) = delete;
  byte_sink& operator=(const byte_sink&) = delete;
  virtual ~byte_sink() = default;

  /// Takes all the bytes or throws. They are valid only during the call, and may end mid-row.
  virtual void write(std::string_view bytes) = 0;

 protected:
  /// Whether a `row_writer` or `compressing_sink` on this sink is unfinished, and so may hold bytes
  /// back.
  bool has_unfinished_writer() const noexcept { return unfinished_writers_ > 0; }

 private:
  friend class compressing_sink;
  friend class row_writer;
  int unfinished_writers_ = 0;
};

}  // namespace pgflume
