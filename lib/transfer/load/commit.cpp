// Committing several shares, which no protocol makes atomic.
#include "transfer/load/share.hpp"

namespace pgflume::transfer {
namespace {

std::string lines_of(const share& part) {
  std::string text;
  const open_input* latest = nullptr;
  for (const line_range& each : part.lines()) {
    if (each.input.get() == std::exchange(latest, each.input.get())) {
      text += ", ";
    } else {
      text += "\n  " + each.input->name +
              (each.input->is_binary() ? ", records " : ", the records that start on lines ");
    }
    text += std::to_string(each.first) + '-' + std::to_string(each.last);
  }
  return text;
}

}  // namespace

void commit_shares(const std::vector<std::unique_ptr<share>>& shares) {
  if (shares.size() == 1) return shares.front()->commit();
  std::string report;
  bool has_failed = false;
  for (std::size_t at = 0; at < shares.size(); ++at) {
    share& part = *shares[at];
    report += "\nshare " + std::to_string(at + 1) + " of " + std::to_string(shares.size()) + " (" +
              std::to_string(part.loaded()) + " rows) ";
    try {
      part.commit();
      report += "committed";
    } catch (const commit_unknown_error& cause) {
      has_failed |= !part.lines().empty();
      report += std::string{"is in doubt: "} + cause.what() + lines_of(part);
    } catch (const error& cause) {
      if (at == 0) throw;  // It can still be nothing.
      has_failed |= !part.lines().empty();
      report += std::string{"did not commit: "} + cause.what() + lines_of(part);
    }
  }
  if (has_failed)
    throw partial_commit_error{"only a part of the load may be in the table" + report};
}

}  // namespace pgflume::transfer
