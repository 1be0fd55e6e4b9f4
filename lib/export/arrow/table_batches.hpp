#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "export/arrow/plan.hpp"
#include "export/table_job.hpp"
#include "format/arrow/c_data.hpp"

namespace pgflume::transfer {

/// Where one thread puts its batches of one table.
struct batch_outlet {
  std::function<void(format::arrow::owned_array)> write;
  /// After the last, and never after a failure.
  std::function<void()> finish = [] {};
};

/// A `table_job` whose rows become Arrow batches.
class table_batches {
 public:
  /// Connects, locks and plans. The monitor in `reading` must outlive it.
  table_batches(connector connect, const std::vector<table_selection>& tables,
                const table_export_options& reading, const arrow_options& options);

  const arrow_plan& plan(std::size_t table) const { return plans_[table]; }
  table_job& reading() noexcept { return reading_; }
  detail::job_state& job() const noexcept { return *job_; }

  /// Each thread calls `open` whenever it turns to another table, given by its position.
  void run(const std::function<batch_outlet(std::size_t)>& open);

 private:
  connector connect_;
  table_export_options options_;
  detail::job_handle job_;
  table_job reading_;
  std::vector<arrow_plan> plans_;
};

}  // namespace pgflume::transfer
