#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <pgflume/byte_sink.hpp>
#include <pgflume/error.hpp>
#include <pgflume/format_options.hpp>

#include "base/pending_output.hpp"

namespace pgflume::format {

/// No ending spoils a binary stream that is cut just short of a tuple's end, since it might fill
/// the tuple. So writers end their writes with a tuple, and put several only into one of at most
/// this size. Sinks then complete a failed write that lacks no more than this.
inline constexpr std::size_t largest_completed_write = std::size_t{256} << 10;

/// What makes a stream of text, CSV, JSON Lines or binary malformed, wherever it was cut.
std::string failed_ending(const format_options& options, bool is_stream_empty);

/// Stands before the sink of one whole stream. If an exception destroys it before `finish()`, it
/// abandons the sink with the `failed_ending`.
class guarded_stream final : public byte_sink {
 public:
  guarded_stream(byte_sink& sink, const format_options& options);
  ~guarded_stream() override;

  void write(std::string_view bytes) override {
    sink_.write(bytes);
    is_empty_ = is_empty_ && bytes.empty();
  }

  /// Runs the queries. SQL that the server turns down before any output gets no ending.
  template <class Work>
  void fill(Work work) {
    try {
      work();
    } catch (const server_error& cause) {
      // A parameter too few shares its SQLSTATE with a pooler's lost server.
      const bool is_refused = cause.sqlstate().starts_with("42") ||
                              cause.fields().source_function == "exec_bind_message";
      if (is_empty_ && is_refused) needs_ending_ = false;
      throw;
    }
  }

  bool is_finished() const noexcept { return output_.is_finished(); }
  void finish() noexcept { output_.finish(); }

 private:
  byte_sink& sink_;
  // Made beforehand, since the failure may be a lack of memory.
  std::string ending_;
  std::string ending_if_empty_;
  int exceptions_at_start_;
  bool is_empty_ = true;
  bool needs_ending_ = true;
  detail::pending_output output_{sink_};
};

}  // namespace pgflume::format
