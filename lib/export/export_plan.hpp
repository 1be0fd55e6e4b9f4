#pragma once

// All that the exporter knows of a format. text/ and arrow/ each implement it.

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <pgflume/export.hpp>

#include "export/row_consumer.hpp"
#include "format/write/encoder.hpp"
#include "jobs/work_meter.hpp"

namespace pgflume::transfer {

/// One whole file, on its way to a sink. Without `finish()`, no reader takes it for whole.
class export_file {
 public:
  export_file() = default;
  export_file(const export_file&) = delete;
  export_file& operator=(const export_file&) = delete;
  virtual ~export_file() = default;

  /// Several threads may each have one. The file and the thread's meter must outlive it.
  virtual std::unique_ptr<row_consumer> make_consumer(work_meter& meter) = 0;
  /// Calls `read`, which runs the queries, so that the file sees how they fail.
  virtual void fill(const std::function<void()>& read) { read(); }
  /// `commit` runs when the sink has every row, and can still keep the file from being whole.
  virtual void finish(const std::function<void()>& commit) = 0;
};

/// How the rows of one shape travel, and what they become. Any number of threads may use it.
class export_plan {
 public:
  /// Describes `sample` without running it. Every column starts as text.
  export_plan(connection& db, const query& sample, const export_options& options);
  export_plan(const export_plan&) = delete;
  export_plan& operator=(const export_plan&) = delete;
  virtual ~export_plan() = default;

  const export_options& options() const noexcept { return options_; }
  /// The columns as they are written. `type_name` is always set.
  const format::output_layout& layout() const noexcept { return layout_; }

  /// What to run for a query of the sample's shape.
  virtual query adapt(const query& statement) const = 0;
  /// Starts a file. The plan and both arguments must outlive it.
  virtual std::unique_ptr<export_file> open(byte_sink& sink, detail::job_state& job) const = 0;
  /// What the shares of a directory must agree on, beside the layout.
  virtual std::string identity() const { return {}; }

  // These throw unless things are as the plan found them.
  void check_columns(const column_list& actual) const;
  void check_encoding(const connection& db) const;
  /// Call it in the transaction, after each connection's last query.
  virtual void check_settings(connection& db) const { check_encoding(db); }

 protected:
  const export_options& options_;
  column_list described_;
  format::output_layout layout_;
};

using plan_list = std::vector<std::unique_ptr<export_plan>>;

/// A format with its options. It must outlive its plans.
class export_format {
 public:
  export_format() = default;
  export_format(const export_format&) = delete;
  export_format& operator=(const export_format&) = delete;
  virtual ~export_format() = default;

  /// Throws `usage_error` for options that no query could satisfy.
  virtual void check_options() const = 0;
  /// One for each of a job's samples. Only inside a transaction do they hold for later queries.
  virtual plan_list plan(connection& db, const std::vector<query>& samples,
                         detail::job_state& job) const = 0;
};

}  // namespace pgflume::transfer
