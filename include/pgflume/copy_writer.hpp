#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <pgflume/connection.hpp>
#include <pgflume/detail/blocking_load.hpp>
#include <pgflume/detail/load_row.hpp>

namespace pgflume {

/// A running load, for one thread at a time. It keeps its connection busy until `finish()`.
/// Destroyed before that, it loads nothing, and fails an open transaction.
template <class... Ts>
class copy_writer {
 public:
  /// Takes one value a column, one tuple or struct, or a `row_view` if there are no `Ts`. It copies
  /// them, and waits while the server is behind. A `value_error` leaves this row out and the load
  /// running. A `server_error` is about an earlier row, and ends the load.
  template <class... Values>
  void write(const Values&... values) {
    detail::load_shape<Ts...>::append(load_.buffer(), values...);
    if (load_.buffer().is_full()) load_.flush();
  }

  /// Sends the rows so far. A slow producer calls it to learn of an error sooner.
  void flush() { load_.flush(); }

  /// Waits until the server has taken every row, and commits them unless a transaction is open.
  /// Then it moves the sequences of the columns that the load filled.
  summary finish() { return load_.finish(); }

  /// After `finish()`: each sequence that could not be moved, why, and the SQL that moves it. The
  /// connection's notice handler gets these too.
  const std::vector<std::string>& warnings() const noexcept { return load_.buffer().warnings(); }

 private:
  friend connection;
  explicit copy_writer(detail::blocking_load load) noexcept : load_(std::move(load)) {}

  detail::blocking_load load_;
};

template <class T, class... Ts>
copy_writer<T, Ts...> connection::copy_in(std::string_view table,
                                          const std::vector<std::string>& columns,
                                          const copy_options& options) {
  using shape = detail::load_shape<T, Ts...>;
  detail::load_buffer buffer{table, shape::columns(columns), shape::types, options};
  return copy_writer<T, Ts...>{detail::blocking_load{*this, std::move(buffer)}};
}

}  // namespace pgflume
