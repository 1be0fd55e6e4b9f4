#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <pgflume/table_export.hpp>

#include "transfer/export_plan.hpp"
#include "transfer/page_ranges.hpp"
#include "transfer/table_facts.hpp"

namespace pgflume::transfer {

/// One table of an export, as pieces that any of its connections may read. There is at least one.
class table_source {
 public:
  /// Warns the job if the table is filtered, or cannot be split as the options ask.
  table_source(connection& db, const found_table& table, const table_export_options& options,
               detail::job_state& job);

  const table_selection& selection() const noexcept { return selection_; }
  const export_plan& plan() const noexcept { return plan_; }
  /// Then only the connection that found it can read it.
  bool is_temporary() const noexcept { return facts_.is_temporary; }
  std::optional<std::uint64_t> expected_rows() const noexcept { return expected_rows_; }

  bool is_split() const noexcept { return !ranges_.empty(); }
  std::size_t pieces() const noexcept { return is_split() ? ranges_.size() : 1; }
  query piece(std::size_t number) const;
  /// For an error, whose row number counts from the start of its piece.
  std::string describe_piece(std::size_t number) const;

 private:
  void split(const table_export_options& options, detail::job_state& job);

  table_selection selection_;
  table_facts facts_;
  export_plan plan_;
  std::vector<page_range> ranges_;
  bool is_empty_share_ = false;
  std::optional<std::uint64_t> expected_rows_;
};

}  // namespace pgflume::transfer
