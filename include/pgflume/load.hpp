#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <pgflume/arrow_decoder.hpp>
#include <pgflume/byte_source.hpp>
#include <pgflume/detail/value_load.hpp>
#include <pgflume/input_options.hpp>
#include <pgflume/table_export.hpp>

namespace pgflume {

/// What to do with a row whose unique key is taken. To skip or update, the input must hold a unique
/// key, and a record whose key has a NULL is bad, unless the key is NULLS NOT DISTINCT.
enum class conflict_action {
  fail,
  skip,    ///< Of a key that the input repeats, the first row stays.
  update,  ///< By `key`, the primary key, or the only unique one. A key's last row stays.
};

/// What `truncate` does about rows in the tables that inherit from the target. Partitions are
/// always emptied.
enum class child_rows { refuse, keep, truncate };

/// A record that a load left out. The views are valid during the call that gets it.
struct rejected_record {
  /// The file's name, "standard input", "the input" for a `byte_source`, or a writer's name.
  std::string_view source;
  /// Where it starts, from 1. In a binary, Arrow or Parquet file, or from a writer, its number.
  std::uint64_t line = 0;
  /// As it was read. A row of Arrow or of C++ values is given as CSV.
  std::string_view bytes;
  /// The place, the column, the value and the cause.
  message_view message;
};

/// With a file or a handler, bad records are left out and the others load.
struct reject_options {
  /// Gets them as they were read, under the input's header. It is in place before the commit,
  /// and no more readable than the inputs. An earlier load's rejects there move to a
  /// numbered name, as from bad.csv to bad.1.csv. A file that holds anything else is refused.
  std::filesystem::path file{};
  /// Calls come from the job's threads, one at a time. If one throws, the load fails.
  std::function<void(const rejected_record&)> handler{};
  /// One more than this fails the load.
  std::optional<std::uint64_t> limit{};
};

/// A column whose value the server works out for each record.
struct computed_column {
  std::string column;
  /// An expression, which is cast to the column's type. It may name the record's fields, each of
  /// which is its text as written, and `filename`. This is SQL: build it from no untrusted text.
  std::string sql;
};

/// The most that `delete_missing` may delete. Past either bound, the load changes nothing.
struct delete_limit {
  std::optional<std::uint64_t> rows{};
  /// From 0 to 100, of the rows that the table had before the load and that meet `delete_within`.
  std::optional<double> percent{};
};

/// How to load. The monitor, if any, must outlive the call.
struct load_options {
  input_options input{};
  /// Unless set, the first bytes tell.
  std::optional<compression> packing{};
  /// `automatic` or `text`. The values are the same, and a binary file always travels as it is.
  wire_mode wire = wire_mode::automatic;
  /// Empty the table first, in the same transaction. It refuses an input with no record, and a pipe
  /// or `byte_source` whose last line has no end, unless a trailer or a manifest shows it whole.
  bool truncate = false;
  conflict_action on_conflict = conflict_action::fail;
  reject_options rejects{};
  /// Which of a directory's tables to read. Empty means its only one, or the target's namesake.
  std::string exported_table{};
  /// The most connections to use. Once all have finished, they commit in two phases if the server
  /// allows that, and else in turn, which is not atomic. More than 1 needs a connector. Rows
  /// that need one transaction, as with `truncate` or `on_conflict`, go over one connection.
  std::uint32_t jobs = 1;
  /// It also gets what was detected or skipped, and word of a sequence that could not be moved. To
  /// tell it of a long wait for a lock, a load that stands still calls its connector again.
  job_monitor* monitor = nullptr;
  /// Let `truncate` or `delete_missing` take an input that has no good record.
  bool allow_empty = false;
  child_rows children = child_rows::refuse;
  /// For the whole load, up to its commit. Past it, the load throws `timeout_error`.
  std::optional<std::chrono::milliseconds> timeout{};
  /// Keep the indexes and foreign keys up row by row, where a big `truncate` would build them last.
  /// That is slower, but leaves the tables that the keys refer to readable.
  bool keep_indexes = false;
  std::vector<computed_column> computed{};
  /// Make the table in the load's transaction. One that exists needs `truncate` or `on_conflict`.
  /// Its types are those that the inputs record, or else the narrowest that hold every value. That
  /// takes a pass of its own over the inputs, for which a pipe or a `byte_source` is kept in a
  /// temporary file.
  bool create = false;
  /// Do the whole load on one connection, check the deferred constraints, and roll back. It writes
  /// no reject file and moves no sequence. Until it ends, others wait for the sequences that it may
  /// draw on, and it refuses to draw on one that the role does not own.
  bool dry_run = false;
  /// Without it, Parquet and Arrow files are refused.
  arrow_decoder decoder{};
  /// The exact names of the columns of the unique key that `on_conflict` goes by, in any order.
  /// A single name may instead be that of a unique index, even a partial one or on an expression.
  std::vector<std::string> key{};
  /// With `on_conflict`: delete the rows whose key no record has, not even a rejected one. It
  /// refuses the inputs that `truncate` does, and a record whose key cannot be read. Other writers
  /// wait for the table until the commit, and the records wait in a temporary file.
  bool delete_missing = false;
  delete_limit max_delete{};
  /// An SQL condition on the table's columns: `delete_missing` deletes only rows that meet it. A
  /// source that is read under a condition needs one. This is SQL: build it from no untrusted text.
  std::string delete_within{};
  /// Lets a copy fire the triggers that its source has too, which it otherwise turns off.
  bool fire_triggers = false;
};

/// What became of the records: `read` is the sum of `loaded`, `rejected` and `skipped`.
struct load_summary {
  std::uint64_t read = 0;
  /// The sum of `inserted`, `updated` and `unchanged`.
  std::uint64_t loaded = 0;
  std::uint64_t rejected = 0;
  /// Left out by `on_conflict`, or by a trigger that returned NULL.
  std::uint64_t skipped = 0;
  job_stats stats{};
  std::uint64_t inserted = 0;
  std::uint64_t updated = 0;
  /// Those for which an upsert wrote nothing, as the stored row had their values.
  std::uint64_t unchanged = 0;
  /// The CREATE TABLE of a load with `create`.
  std::string create_sql{};
  /// The table's own rows that `delete_missing` removed.
  std::uint64_t deleted = 0;
  /// The rows that other tables lost with them, through a cascade or a trigger, by each table's
  /// quoted name. `max_delete` does not bound these. The server needs `track_counts`, its default.
  std::map<std::string, std::uint64_t> cascaded{};
};

/// A record failed a load. The message names the place, the column and the value.
class PGFLUME_API record_error : public value_error {
 public:
  record_error(const message_text& message, std::uint64_t line, std::optional<diagnostic> fields);

  /// As in `rejected_record`, or 0 where an index that was built last names only the value.
  std::uint64_t line() const noexcept { return line_; }
  /// The server's error, or null if the client found the fault. Valid as long as this error.
  const diagnostic* fields() const noexcept { return fields_.get(); }

 private:
  std::uint64_t line_;
  std::shared_ptr<const diagnostic> fields_;
};

/// Some of a load's connections committed, or may have, and others did not. The message says which,
/// and lists the lines that are missing.
class PGFLUME_API partial_commit_error : public error {
 public:
  using error::error;
};

/// Loads `source` into a table, named as SQL reads it, in a transaction of its own. If it throws
/// anything but `partial_commit_error` or `commit_unknown_error`, nothing is loaded. Another thread
/// reads `source`; a load that fails rolls back at once, but waits for a `read()` to return.
/// The input and all names are UTF-8, unless the client chose a `client_encoding` or the database
/// is SQL_ASCII. After the commit, sequences move past the values that their columns got.
PGFLUME_API load_summary load_table(const connector& connect, std::string_view table,
                                    byte_source& source, const load_options& options = {});

/// The same for files, in order and in one transaction. "-" is standard input. A directory is
/// what `export_tables()` wrote, checked against its manifest, or else its data files in order of
/// name. Unless the options give a format, a file's name may.
PGFLUME_API load_summary load_files(const connector& connect, std::string_view table,
                                    const std::vector<std::filesystem::path>& files,
                                    const load_options& options = {});

/// Loads on the caller's connection, which nothing else may use meanwhile: not the source, and no
/// handler. Outside a transaction it is as with a connector. Inside one, a failure undoes only this
/// load, and a success changes no setting. Deferred constraints then wait for the caller's commit,
/// so `rejects` cannot catch what they refuse. Sequences move before it returns. To stop it, cancel
/// its monitor, not the connection.
PGFLUME_API load_summary load_table(connection& db, std::string_view table, byte_source& source,
                                    const load_options& options = {});

/// The same for files.
PGFLUME_API load_summary load_files(connection& db, std::string_view table,
                                    const std::vector<std::filesystem::path>& files,
                                    const load_options& options = {});

/// Writes rows to a `row_load`, for one thread at a time. Its rows load in the order of their
/// writing, and in no set order with those of other writers. Destroying it flushes it, and any
/// failure of that is thrown by the load's `finish()`.
template <class... Ts>
class load_writer {
 public:
  /// As `row_load::write()`.
  template <class... Values>
  void write(const Values&... values) {
    state_.write<detail::load_shape<Ts...>>(values...);
  }

  /// Hands the rows so far to the load. It throws if the load has failed.
  void flush() { state_.flush(); }

 private:
  friend detail::access;
  explicit load_writer(detail::value_writer state) noexcept : state_(std::move(state)) {}

  detail::value_writer state_;
};

/// A running `load_rows`. Destroyed before `finish()`, it rolls back. Only `writer()` may be called
/// on several threads at once.
template <class... Ts>
class row_load {
 public:
  /// Takes one value a column, or one tuple or struct, and encodes them as `copy_in` does. It waits
  /// while the server is behind. A value that is refused makes its row a bad record. If the load
  /// has failed, this call or a later one throws the cause, once the load has rolled back.
  template <class... Values>
  void write(const Values&... values) {
    state_.own_writer().template write<detail::load_shape<Ts...>>(values...);
  }

  /// Hands the rows so far to the load. It throws if the load has failed.
  void flush() { state_.own_writer().flush(); }

  /// Makes a writer for another thread. Each writer counts its own rows from 1, and a bad record
  /// has that number and the writer's name. Unless given, the names are "writer 1", "writer 2" and
  /// so on, in the order of these calls. The rows of `write()` are those of "the input".
  [[nodiscard]] load_writer<Ts...> writer(std::string name = {}) const {
    return detail::access::make<load_writer<Ts...>>(state_.add_writer(std::move(name)));
  }

  /// Ends the input, and returns when the load has committed as `load_table` does. Each writer must
  /// have been destroyed or flushed. If one was not, this throws `usage_error` and the load goes
  /// on.
  load_summary finish() { return state_.finish(); }

 private:
  friend detail::access;
  row_load(connection* db, const connector& connect, std::string_view table,
           const std::vector<std::string>& columns, const load_options& options)
      : state_(db, connect, table, detail::load_shape<Ts...>::columns(columns),
               detail::load_shape<Ts...>::types, options) {}

  detail::value_load state_;
};

/// Starts a load of C++ values, which goes as that of a file does. The types and `columns` are as
/// for `connection::copy_in`. It copies its arguments, and refuses `create` and the options for
/// reading a file. The connector and the handlers are called on the load's threads, and must not
/// write to it. With `truncate`, the rows wait in a temporary file and the table is locked only by
/// `finish()`, so the rows may come from that very table.
template <class T, class... Ts>
[[nodiscard]] row_load<T, Ts...> load_rows(const connector& connect, std::string_view table,
                                           const std::vector<std::string>& columns = {},
                                           const load_options& options = {}) {
  return detail::access::make<row_load<T, Ts...>>(nullptr, connect, table, columns, options);
}

/// The same on the caller's connection, and inside its transaction, as for `load_table`. Until the
/// load has finished, thrown its failure or been destroyed, the connection is busy: a query on it
/// is a `usage_error`, and closing it ends the load.
template <class T, class... Ts>
[[nodiscard]] row_load<T, Ts...> load_rows(connection& db, std::string_view table,
                                           const std::vector<std::string>& columns = {},
                                           const load_options& options = {}) {
  return detail::access::make<row_load<T, Ts...>>(&db, connector{}, table, columns, options);
}

}  // namespace pgflume
