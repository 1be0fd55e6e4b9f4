// Reads a table, a view or a split query as C++ rows, on several threads.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include <pgflume/table_export.hpp>

namespace pgflume {
namespace exporter {
class scan_pass;
}

/// How to scan, and over how many connections. All of them are read-only.
struct scan_options {
  /// The most connections, and threads, to use.
  std::uint32_t jobs = 1;
  /// Read as of this exported snapshot, unless empty.
  std::string snapshot{};
  /// More than one share needs a `snapshot`.
  table_part part{};
  /// Counts the rows, can cancel the scan, and is told of a table not split or a worker dropped. It
  /// must outlive the call.
  job_monitor* monitor = nullptr;
  /// For the whole scan, which then cancels its monitor and throws `timeout_error`. It does not
  /// interrupt the connector or the caller's own code.
  std::optional<std::chrono::milliseconds> timeout{};
  /// Read only what the role may see of a table that row-level security filters. Without this, such
  /// a table is a `usage_error`.
  bool enable_row_security = false;
  /// As in `table_export_options`.
  std::function<void(connection&)> on_begin{};
  /// As in `export_options`.
  connector watch_locks{};
};

/// One thread's rows of a scan, as a single-pass range of batches. Destroying it before its end
/// fails the scan. It must not outlive the call of the scan's callback.
class PGFLUME_API scan_batch_range : public detail::lends_views<scan_batch_range> {
 public:
  using iterator = detail::row_iterator<scan_batch_range, batch_view>;

  /// Known even if there are no rows. Valid as long as the range.
  const column_list& columns() const&;
  /// A temporary gives a copy.
  column_list columns() const&& { return columns(); }

  /// Waits for the next batch, which is empty only at the end.
  batch_view next();
  /// Throws `usage_error` the second time, which would skip a batch.
  iterator begin() &;
  iterator begin() && = delete;
  std::default_sentinel_t end() const noexcept { return {}; }

  /// Says how many rows this thread has read. Before the end, it fails the scan and throws.
  summary close();

 private:
  friend class table_scan;
  friend iterator;
  struct PGFLUME_API leaver {
    void operator()(exporter::scan_pass* pass) const noexcept;
  };

  scan_batch_range(exporter::scan_pass& pass, const detail::row_formats& formats);
  exporter::scan_pass& pass() const;
  batch_view current() const noexcept { return batch_; }
  bool exhausted() const noexcept { return batch_.empty(); }
  void advance() { batch_ = next(); }

  std::unique_ptr<exporter::scan_pass, leaver> pass_;
  batch_view batch_;
  bool begun_ = false;
};

}  // namespace pgflume

/// As for a `row_range` of views.
template <>
struct std::indirectly_readable_traits<pgflume::scan_batch_range::iterator> {
  using value_type = const pgflume::batch_view;
};

namespace pgflume {

/// The same as a range of `Row`.
template <class Row>
using scan_range = row_range<Row, scan_batch_range>;

/// One thread's rows of a scan. Each way to read them works as on a `connection`. Call one of them,
/// once, and read to the end: anything else fails the scan with a `usage_error`.
class table_scan {
 public:
  table_scan(const table_scan&) = delete;
  table_scan& operator=(const table_scan&) = delete;

  /// Counts from 0, and is less than `jobs`. No other thread of the scan has the same number.
  std::uint32_t thread_number() const noexcept { return thread_number_; }

  /// Calls `on_row` for each row. It takes a `row_view`, or typed values as its signature says; a
  /// generic lambda needs `Ts`. Views are valid until it returns.
  template <class... Ts, class Callback>
  summary for_each(Callback&& on_row) {
    using caller = detail::callback_reader<std::remove_reference_t<Callback>, Ts...>;
    using typed_row = typename caller::row;
    scan_batch_range running{pass_, detail::row_reader<typed_row>::formats()};
    const detail::row_reader<typed_row> read{running.columns()};
    for (const batch_view batch : running) {
      detail::read_each(batch, read,
                        [&](typed_row&& typed) { caller::call(on_row, std::move(typed)); });
    }
    return running.close();
  }

  /// One row at a time: a `row_view` if there are no `Ts`. Views are valid until it advances.
  template <class... Ts>
  scan_range<detail::row_type<Ts...>> stream() {
    return range_of<detail::row_type<Ts...>>();
  }

  /// One owned row at a time: a `row` if there are no `Ts`.
  template <class... Ts>
  scan_range<detail::owned_row_type<Ts...>> rows() {
    detail::require_owned<Ts...>();
    return range_of<detail::owned_row_type<Ts...>>();
  }

  /// Views of all the rows that each read brings.
  scan_batch_range batches() { return {pass_, {}}; }

 private:
  friend detail::access;
  table_scan(exporter::scan_pass& pass, std::uint32_t thread_number) noexcept
      : pass_(pass), thread_number_(thread_number) {}

  template <class Row>
  scan_range<Row> range_of() {
    return detail::access::make<scan_range<Row>>(
        scan_batch_range{pass_, detail::row_reader<Row>::formats()});
  }

  exporter::scan_pass& pass_;
  std::uint32_t thread_number_;
};

/// Reads each row once, as of one moment, and in no set order. `on_thread` is called once on each
/// thread that gets a piece of the table: at least once, and at most `jobs` times. The calls run at
/// the same time, and must not wait for each other. If one fails, all stop, and the first error is
/// thrown. The rows that were read are the whole table only if this returns.
PGFLUME_API job_stats scan_table(const connector& connect, const table_selection& table,
                                 const scan_options& options,
                                 const std::function<void(table_scan&)>& on_thread);

}  // namespace pgflume
