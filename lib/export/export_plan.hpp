#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <pgflume/export.hpp>

#include "format/write/encoder.hpp"
#include "jobs/job_state.hpp"

namespace pgflume::transfer {

/// What a failure on the client's side does to the query. Inside a transaction, sparing that means
/// reading the rest.
enum class failure_policy { cancel, spare_transaction };

struct run_options {
  failure_policy on_failure = failure_policy::cancel;
  /// Called whenever all that the sink was given ends with a whole row.
  std::function<void()> on_whole_rows{};
};

/// How the rows of one shape become a file: which columns travel in binary, and what must be put
/// around the SQL. Once made, any number of threads may use it, each with its own connection.
class export_plan {
 public:
  /// Describes `sample` without running it. Only inside a transaction does that hold for later
  /// queries, so outside one every column that may be is text.
  export_plan(connection& db, const query& sample, const export_options& options,
              detail::job_state& job);

  void write_header(byte_sink& sink) const;
  void write_trailer(byte_sink& sink) const;

  /// Runs a query of the sample's shape, and returns its number of rows.
  std::uint64_t write_rows(connection& db, const query& statement, byte_sink& sink,
                           const run_options& options = {}) const;

  /// Throws unless the session prints these columns as it did when the plan was made. Call it in
  /// the transaction: on another connection before its first query, and on each after its last.
  void check_settings(connection& db) const;

  /// The columns as they are written. `type_name` is always set.
  const format::output_layout& layout() const noexcept { return layout_; }

 private:
  class run;
  void choose_for_binary_file(connection& db);
  void choose_for_text_file(bool may_render);
  void qualify_names(connection& db);
  void choose_server_json(connection& db);
  query rewrite(const query& statement) const;
  query adapt(const query& statement) const;
  void write_end(byte_sink& sink, void (format::encoder::*part)()) const;

  export_options options_;
  detail::job_state& job_;
  format::output_layout layout_;
  /// By position, the SQL for each column that the server is to convert.
  std::map<std::size_t, std::string> converted_;
  /// Positions of the columns that a binary file holds as text.
  std::vector<std::size_t> sent_as_text_;
};

}  // namespace pgflume::transfer
