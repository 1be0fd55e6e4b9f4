#include "load/truncation.hpp"

namespace pgflume::transfer {
namespace {

constexpr const char* to_allow_empty = ": to truncate the table all the same, give --allow-empty";

bool may_show_rows(connection& db, const target_name& name) {
  try {
    return db.fetch_value<bool>("select exists (select from " + name.identity + ')');
  } catch (const server_error& cause) {
    if (cause.sqlstate() != "42501") throw;
    return true;
  }
}

}  // namespace

void truncate_target(connection& db, const load_target& target, child_rows children) {
  const target_name& name = target.name;
  const bool takes_all = name.kind == 'p' || children == child_rows::truncate;
  db.execute((takes_all ? "truncate " : "truncate only ") + name.identity);
  // A dump of a table holds its children's rows, so those that stay would show twice.
  if (target.has_inheritance_children && children == child_rows::refuse &&
      may_show_rows(db, name)) {
    throw usage_error{"the tables that inherit from " + name.identity +
                      " would keep their rows, which it shows as its own: give --children truncate "
                      "to empty them too, or --children keep"};
  }
  check_target(db, name);
}

void truncation_guard::check_input(const planned_input& input, const input_ending& ending) {
  if (!options_.truncate || ending.is_proven_whole) return;
  if (input.is_stream() && ending.is_mid_line) {
    throw value_error{
        "its last line has no end, as when the program before a pipe is cut off: if it is whole, "
        "end that line, or load it from a file"};
  }
  if (ending.records > 0 || options_.allow_empty) return;
  if (input.is_stream()) {
    throw value_error{
        std::string{"it is empty of records, as when the program before a pipe fails"} +
        to_allow_empty};
  }
  if (empty_files_++ == 0) first_empty_ = input.name;
}

void truncation_guard::check_load(std::uint64_t read, std::uint64_t rejected) const {
  if (!options_.truncate || options_.allow_empty) return;
  if (read > 0 && read == rejected) {
    throw value_error{std::string{"every record was rejected"} + to_allow_empty};
  }
  if (empty_files_ == 0) return;
  const std::string others = std::to_string(empty_files_ - 1);
  const std::string fact =
      first_empty_ + (empty_files_ == 1 ? " has" : " and " + others + " more have") + " no record";
  if (read == 0) throw value_error{fact + to_allow_empty};
  job_.warn(fact);
}

}  // namespace pgflume::transfer
