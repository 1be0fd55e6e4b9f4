#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <pgflume/connection.hpp>
#include <pgflume/detail/api.hpp>
#include <pgflume/detail/load_row.hpp>

// The parts of `load_rows` that need not be made anew for each list of C++ types.
namespace pgflume {
struct load_options;
struct load_summary;
}  // namespace pgflume

namespace pgflume::detail {

class value_channel;

/// The text of a row that the client has refused, for the rejects.
struct refused_row {
  struct field {
    bool is_null = false;
    /// Nothing for NULL, and for a value that has no text.
    std::optional<std::string> text{};
    /// Why the value does not suit its declared type, if it does not.
    std::string misfit{};
  };

  template <class Declared, class Value>
  void add(const Value& value) {
    const oid type = plans[fields.size()].type;
    field& made = fields.emplace_back();
    bool fits = false;
    try {
      const auto& declared = as_declared<Declared>(value);
      fits = true;
      made.is_null = encoder<Declared>::is_null(declared);
      if (!made.is_null) encoder<Declared>::to_text(declared, type, made.text.emplace());
    } catch (const std::exception& cause) {
      made.text.reset();
      if (!fits) made.misfit = cause.what();
      if constexpr (integer_type<Value>) made.text = std::to_string(value);
    }
  }

  std::span<const field_plan> plans;
  std::vector<field> fields{};
};

/// Encodes one thread's rows, and hands them to the load in chunks.
class PGFLUME_API value_writer {
 public:
  value_writer(std::shared_ptr<value_channel> channel, std::string name);
  value_writer(value_writer&& other) noexcept;
  value_writer& operator=(value_writer&& other) noexcept;
  ~value_writer();

  template <class Shape, class... Values>
  void write(const Values&... values) {
    if (!is_writing_) begin();
    try {
      Shape::append(buffer_, values...);
    } catch (const value_error& cause) {
      refused_row row{buffer_.fields()};
      Shape::append(row, values...);
      add_refused(row, cause);
    }
    // This cannot throw, since the room was reserved.
    ends_.push_back(buffer_.bytes().size());
    if (buffer_.bytes().size() >= full_size || ends_.size() == most_rows) hand_over(false);
  }
  void flush();

 private:
  /// The most rows in a chunk, and the bytes at which it is full.
  static constexpr std::size_t most_rows = 8192;
  static constexpr std::size_t full_size = std::size_t{448} << 10;

  const std::shared_ptr<value_channel>& channel() const;
  void make_room();
  void begin();
  void add_refused(const refused_row& row, const value_error& cause);
  void hand_over(bool pauses);

  std::shared_ptr<value_channel> channel_;
  std::string name_;
  load_buffer buffer_;
  /// Where each row of the buffer ends.
  std::vector<std::size_t> ends_;
  std::uint64_t handed_over_ = 0;
  /// It has been written to since its last flush, and the channel counts it as such.
  bool is_writing_ = false;
  bool has_refusals_ = false;
};

/// Runs a load on a thread of its own, and has that load's first writer.
class PGFLUME_API value_load {
 public:
  /// Returns once the load takes rows. Without `db`, the load calls `connect`.
  value_load(connection* db, const std::function<connection()>& connect, std::string_view table,
             std::vector<std::string> columns, std::span<const sent_type> types,
             const load_options& options);
  value_load(value_load&& other) noexcept;
  value_load& operator=(value_load&& other) noexcept;
  ~value_load();

  value_writer& own_writer() noexcept { return own_; }
  value_writer add_writer(std::string name) const;
  load_summary finish();

 private:
  class running;

  std::unique_ptr<running> running_;
  value_writer own_;
};

}  // namespace pgflume::detail
