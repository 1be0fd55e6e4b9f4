#pragma once

#include <cstdint>
#include <string_view>

#include "export/arrow/plan.hpp"
#include "export/export_plan.hpp"
#include "format/arrow/batch_builder.hpp"

namespace pgflume::transfer {

/// One running query, whose rows go into batches as those are asked for.
class arrow_cursor {
 public:
  /// Starts the query. The plan, the connection and the job must outlive it.
  arrow_cursor(const arrow_plan& plan, connection& db, const query& statement,
               detail::job_state& job, run_options options);
  arrow_cursor(const arrow_cursor&) = delete;
  arrow_cursor& operator=(const arrow_cursor&) = delete;
  /// Before the end, does to the query what a failure would.
  ~arrow_cursor();

  /// True if the batch is full, and false if the query has ended.
  bool fill(format::arrow::batch_builder& batch);
  std::uint64_t rows() const noexcept { return rows_; }

 private:
  void read_more();

  const arrow_plan& plan_;
  connection& db_;
  detail::job_state& job_;
  run_options options_;
  batch_range running_;
  std::string_view unread_;
  std::uint64_t rows_ = 0;
  bool has_ended_ = false;
};

/// Finishes the batch, and counts its bytes for the job.
format::arrow::owned_array take_batch(format::arrow::batch_builder& batch, detail::job_state& job);

}  // namespace pgflume::transfer
