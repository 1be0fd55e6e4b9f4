// Cuts the tables of an export into pieces.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "export/ranges.hpp"
#include "export/table_snapshot.hpp"
#include "jobs/job_state.hpp"

namespace pgflume::exporter {

/// One table or query of an export, as pieces that any of its connections may read. There is at
/// least one.
class table_source {
 public:
  /// Warns the job if the table cannot be split as the options ask. The members that are `ceded`
  /// are left to other tables of the export. The snapshot must outlive it.
  table_source(connection& db, const table_snapshot& snapshot, std::size_t position,
               const std::set<oid>& ceded, const table_export_options& options,
               detail::job_state& job);

  const table_selection& selection() const noexcept { return selection_; }
  /// The table and the partitions or children whose rows it reads. A query has none.
  const std::vector<oid>& members() const noexcept { return members_; }
  /// Whether a query, a view or a policy decides which rows it has.
  bool may_hide_rows() const { return members_.empty() || has_kind("vf") || tree_.is_filtered; }
  /// Then only the connection that found it can read it.
  bool is_temporary() const;
  bool is_materialized_view() const { return has_kind("m"); }
  /// Whether some of its partitions are left to other tables of the export.
  bool lacks_partitions() const { return has_kind("p") && cedes_members(); }
  /// The table, if its queries leave out those that are attached to it after the snapshot.
  std::optional<oid> pinned() const {
    return pins_members_ ? std::optional{tree_.id} : std::nullopt;
  }
  /// Whether its queries may read other tables than its members.
  bool reaches_further() const;
  std::optional<std::uint64_t> expected_rows() const noexcept { return expected_rows_; }

  std::uint64_t pages() const noexcept;
  bool is_split_by_pages() const noexcept { return !ranges_.empty(); }
  bool is_split_by_values() const noexcept { return !values_.conditions.empty(); }
  std::size_t pieces() const noexcept;
  /// What its shares must agree on, beside the table and its columns.
  std::string identity() const;
  query piece(std::size_t number) const;
  /// The rows of all its pieces.
  row_scope whole() const;
  /// For an error, whose row number counts from the start of its piece.
  std::string describe_piece(std::size_t number) const;
  /// Call it in a handler of a piece's error. Throws a clearer one if the table has lost its name.
  void explain_rename(const server_error& cause) const;

 private:
  /// Whether any member, ceded or not, has one of these values of `pg_class.relkind`.
  bool has_kind(std::string_view kinds) const;
  bool cedes_members() const noexcept { return members_.size() < tree_.members.size(); }
  std::optional<std::uint64_t> estimate_rows(std::uint32_t shares) const;
  std::string name_guard() const;
  std::string find_obstacle(connection& db) const;
  void leave_whole(const std::string& obstacle, table_part part, detail::job_state& job);

  const table_selection& selection_;
  const catalog::table_tree& tree_;
  std::vector<oid> members_;
  /// Each member's size now, which covers every row of the snapshot.
  std::vector<std::uint64_t> pages_;
  std::vector<page_range> ranges_;
  value_ranges values_;
  bool pins_members_ = false;
  bool is_empty_share_ = false;
  bool is_left_to_first_share_ = false;
  std::optional<std::uint64_t> expected_rows_;
};

/// One for each of the snapshot's tables. Where a table is under another and is exported whole, its
/// rows are left out of the other's.
std::vector<table_source> make_sources(connection& db, const table_snapshot& snapshot,
                                       const table_export_options& options, detail::job_state& job);

}  // namespace pgflume::exporter
