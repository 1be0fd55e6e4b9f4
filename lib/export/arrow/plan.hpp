#pragma once

#include <string>
#include <vector>

#include <pgflume/arrow_export.hpp>

#include "export/export_plan.hpp"
#include "format/arrow/field.hpp"

namespace pgflume::transfer {

/// Which Arrow type each column becomes.
class arrow_plan final : public export_plan {
 public:
  arrow_plan(connection& db, const query& sample, const export_options& options,
             const arrow_output& output);

  const std::vector<format::arrow::field>& fields() const noexcept { return fields_; }
  const arrow_output& output() const noexcept { return output_; }

  query adapt(const query& statement) const override;
  std::unique_ptr<export_file> open(byte_sink& sink, detail::job_state& job) const override;
  std::string identity() const override;

 private:
  const arrow_output& output_;
  std::vector<format::arrow::field> fields_;
};

class arrow_format final : public export_format {
 public:
  /// Both must outlive it.
  arrow_format(const arrow_output& output, const export_options& options)
      : output_(output), options_(options) {}

  /// For a file. A stream has no encoder and no such options.
  void check_options() const override;
  /// Each is an `arrow_plan`. Throws `usage_error` for a cast whose column is in none of them.
  plan_list plan(connection& db, const std::vector<query>& samples,
                 detail::job_state& job) const override;

 private:
  const arrow_output& output_;
  const export_options& options_;
};

}  // namespace pgflume::transfer
