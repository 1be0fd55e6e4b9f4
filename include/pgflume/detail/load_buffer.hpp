#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <pgflume/batch_view.hpp>
#include <pgflume/copy_options.hpp>
#include <pgflume/detail/api.hpp>
#include <pgflume/detail/exchange.hpp>
#include <pgflume/detail/sequence_mover.hpp>
#include <pgflume/query.hpp>
#include <pgflume/result.hpp>

namespace pgflume::detail {

/// What a load is given for one column.
struct sent_type {
  /// 0 for untyped text.
  oid type = 0;
  std::size_t dimensions = 0;
  bool has_binary = false;
  bool is_always_null = false;
};

/// How a column's values get into the COPY.
enum class field_route : std::uint8_t {
  binary,   ///< In their own binary form.
  resized,  ///< The same, as a number of another width.
  string,   ///< As text, which is the column's binary form too.
  jsonb,    ///< The same, after a version byte.
  escaped,  ///< As COPY text. Then every column goes this way.
};

struct field_plan {
  field_route route = field_route::escaped;
  oid type = 0;
};

/// A load's plan, and its rows until they are sent. It does no I/O: a driver runs `lookup()`, then
/// the query from `plan()`, and passes that one's columns to `confirm()`. Once the COPY has
/// succeeded, it runs `mover()` and calls `conclude()`.
class PGFLUME_API load_buffer {
 public:
  load_buffer(std::string_view table, std::vector<std::string> columns,
              std::span<const sent_type> types, const copy_options& options);
  /// For rows of another result.
  load_buffer(std::string_view table, std::vector<std::string> columns, const column_list& source,
              const copy_options& options);
  /// For `load_rows`, which plans and sends by itself. The rows are framed as those of a binary
  /// COPY, so no field's route may be `escaped`. A refusal names the column, and not the row.
  load_buffer(const std::vector<std::string>& columns, std::vector<field_plan> fields);
  load_buffer(load_buffer&& other) noexcept;
  load_buffer& operator=(load_buffer&& other) noexcept;
  ~load_buffer();

  query lookup() const;
  query plan(const result& found, std::shared_ptr<engine> driven);
  void confirm(const column_list& described) const;

  bool is_full() const noexcept { return bytes_.size() >= std::size_t{64} << 10; }
  /// Hands over the rows so far. Call it only where the exchange wants data.
  void send(exchange& running);
  void send_last(exchange& running);

  sequence_mover& mover() noexcept { return mover_; }
  /// Gives the warnings to the notice handler. Throws if the rows are lost with their transaction.
  void conclude();
  const std::vector<std::string>& warnings() const noexcept { return mover_.warnings(); }

  /// The rows so far, for a load that takes them away.
  std::string& bytes() noexcept { return bytes_; }
  std::span<const field_plan> fields() const noexcept { return fields_; }

  void append(row_view row);
  /// Defined in load_row.hpp. A failure leaves the buffer as it was.
  template <class... Ts>
  void append_values(const Ts&... values);

 private:
  static constexpr std::size_t field_size_limit = std::size_t{1} << 30;

  template <class T>
  void append_value(const T& value, std::size_t column);
  void append_null() { bytes_ += is_binary_ ? std::string_view{"\xff\xff\xff\xff"} : "\\N\t"; }
  /// Gives where the value is to start.
  std::size_t begin_field() {
    if (is_binary_) bytes_.append("\0\0\0", sizeof(std::int32_t));
    return bytes_.size();
  }
  void store_length(std::size_t start) noexcept {
    store_big_endian(&bytes_[start - sizeof(std::int32_t)],
                     static_cast<std::int32_t>(bytes_.size() - start));
  }
  void end_field(std::size_t column, std::size_t start);
  void end_row() noexcept {
    if (!is_binary_) bytes_.back() = '\n';
    ++rows_;
  }
  void check_source(const column_list& columns);
  [[noreturn]] static void refuse_closed();
  /// For a handler: takes the row back, and throws a `value_error` that says where.
  [[noreturn]] void refuse(const std::exception& cause, std::size_t column, std::size_t row_start);

  struct state;
  std::unique_ptr<state> state_;
  std::string bytes_;
  /// Empty once no more rows can be added.
  std::vector<field_plan> fields_;
  std::uint64_t rows_ = 0;
  bool is_binary_ = false;
  sequence_mover mover_;
};

}  // namespace pgflume::detail
