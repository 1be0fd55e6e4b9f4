#include "transfer/table_source.hpp"

namespace pgflume::transfer {
namespace {

std::string start_of_page(std::uint64_t page) { return "'(" + std::to_string(page) + ",0)'"; }

}  // namespace

table_source::table_source(connection& db, const found_table& table,
                           const table_export_options& options, detail::job_state& job)
    : selection_(table.selection),
      facts_(inspect_table(db, table)),
      plan_(db, select_from(selection_.name, selection_), options.each, job) {
  if (facts_.is_filtered_by_row_security) {
    job.warn("row-level security filters " + selection_.name +
             ": only the rows that this role may see are exported");
  }
  if (options.jobs > 1 || options.part.count > 1) split(options, job);
  if (is_empty_share_) {
    expected_rows_ = 0;
  } else if (selection_.where.empty() && facts_.estimated_rows &&
             !facts_.is_filtered_by_row_security) {
    expected_rows_ = *facts_.estimated_rows / (is_split() ? options.part.count : 1);
  }
}

void table_source::split(const table_export_options& options, detail::job_state& job) {
  const bool is_shared = options.part.count > 1;
  if (!facts_.obstacle.empty()) {
    job.warn(selection_.name + " cannot be split, because " + facts_.obstacle + ": " +
             (is_shared ? "share 1 holds all of it" : "one connection reads it"));
    is_empty_share_ = options.part.number > 1;
    return;
  }
  ranges_ = is_shared ? ranges_for_share(facts_.pages, options.part)
                      : ranges_for_jobs(facts_.pages, options.jobs);
  is_empty_share_ = ranges_.empty();
}

query table_source::piece(std::size_t number) const {
  if (!is_split()) return select_from(selection_.name, selection_, is_empty_share_ ? "false" : "");
  std::string condition = "ctid >= " + start_of_page(ranges_[number].first) + " and ctid < " +
                          start_of_page(ranges_[number].end);
  // No lock keeps a table from being attached, and later ranges would then see some of its rows.
  if (facts_.members.size() == 1) {
    return select_from("only " + selection_.name, selection_, condition);
  }
  condition += " and tableoid = any ('{";
  for (const oid member : facts_.members) condition.append(std::to_string(member)).append(",");
  condition.back() = '}';
  return select_from(selection_.name, selection_, condition + "')");
}

std::string table_source::describe_piece(std::size_t number) const {
  if (!is_split()) return selection_.name;
  return selection_.name + ", pages " + std::to_string(ranges_[number].first) + " to " +
         std::to_string(ranges_[number].end - 1);
}

}  // namespace pgflume::transfer
