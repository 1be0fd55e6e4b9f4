// Lists the triggers of the tables that a job reads, so that a copy need not fire them again.
#include "export/source_triggers.hpp"

#include <map>
#include <set>
#include <utility>

#include "catalog/write_rules.hpp"

namespace pgflume::exporter {

std::vector<std::vector<files::manifest_trigger>> read_source_triggers(table_job& reading) {
  std::vector<oid> members;
  std::multimap<oid, std::size_t> sources_of;
  for (std::size_t at = 0; at < reading.sources().size(); ++at) {
    for (const oid member : reading.sources()[at].members()) {
      members.push_back(member);
      sources_of.emplace(member, at);
    }
  }
  std::vector<std::vector<files::manifest_trigger>> found(reading.sources().size());
  // A trigger and its clones on the partitions are listed once.
  std::vector<std::set<std::pair<std::string, std::string>>> seen(found.size());
  for (const catalog::trigger& each : catalog::read_triggers(reading.leader(), members)) {
    if (each.enabling != "enable" && each.enabling != "enable always") continue;
    for (auto [source, end] = sources_of.equal_range(each.table); source != end; ++source) {
      if (seen[source->second].emplace(each.name, each.action).second)
        found[source->second].push_back({each.name, each.action});
    }
  }
  return found;
}

}  // namespace pgflume::exporter
