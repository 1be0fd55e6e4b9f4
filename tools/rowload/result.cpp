#include "rowload/result.hpp"

#include <array>
#include <span>

#include "common/result_file.hpp"

namespace pgflume::tools {
namespace {

constexpr std::array<std::pair<const char*, std::uint64_t load_summary::*>, 7> reported_counts{{
    {"read", &load_summary::read},
    {"inserted", &load_summary::inserted},
    {"updated", &load_summary::updated},
    {"unchanged", &load_summary::unchanged},
    {"deleted", &load_summary::deleted},
    {"rejected", &load_summary::rejected},
    {"skipped", &load_summary::skipped},
}};

void add_sums(json_object& out, std::span<const table_outcome> tables) {
  for (const auto& [key, count] : reported_counts) {
    std::uint64_t sum = 0;
    bool is_known = true;
    for (const table_outcome& each : tables) {
      is_known &= each.done.has_value();
      if (each.done) sum += *each.done.*count;
    }
    out.add_count(key, is_known ? std::optional{sum} : std::nullopt);
  }
}

}  // namespace

void report_tables(const std::vector<table_outcome>& tables, bool is_dry_run) {
  json_object all;
  add_sums(all.add_flag("dry_run", is_dry_run), tables);
  std::vector<json_object> list;
  for (const table_outcome& each : tables) {
    add_sums(list.emplace_back().add_text("name", each.name), {&each, 1});
  }
  set_result_details(all.add_list("tables", list));
}

void report_table(const std::string& name, const std::optional<load_summary>& done,
                  bool is_dry_run) noexcept {
  try {
    report_tables({{name, done}}, is_dry_run);
  } catch (const std::bad_alloc&) {
    set_result_details({});
  }
}

}  // namespace pgflume::tools
