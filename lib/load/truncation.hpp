#pragma once

#include <cstdint>
#include <string>

#include "jobs/job_state.hpp"
#include "load/inputs.hpp"
#include "load/target.hpp"

namespace pgflume::transfer {

/// Empties the locked table, inside a transaction.
void truncate_target(connection& db, const load_target& target, child_rows children);

/// Keeps a truncating load from replacing a table's rows with what a failed producer left. It
/// passes every other load.
class truncation_guard {
 public:
  /// `options` and `job` must outlive it.
  truncation_guard(const load_options& options, detail::job_state& job)
      : options_(options), job_(job) {}

  /// At the end of each input.
  void check_input(const planned_input& input, const input_ending& ending);
  /// After the last, and before the commit.
  void check_load(std::uint64_t read, std::uint64_t rejected) const;

 private:
  const load_options& options_;
  detail::job_state& job_;
  // The files that have no record, and no proof that they should have none.
  std::size_t empty_files_ = 0;
  std::string first_empty_;
};

}  // namespace pgflume::transfer
