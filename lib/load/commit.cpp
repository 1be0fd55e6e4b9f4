// Committing several shares, which no protocol makes atomic.
#include "load/share.hpp"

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

using share_list = std::vector<std::unique_ptr<share>>;

constexpr const char* partly_loaded = "only a part of the load may be in the table";

std::string fate_of(const share& part, const std::exception_ptr& failure) {
  try {
    if (failure) std::rethrow_exception(failure);
    return "committed";
  } catch (const commit_unknown_error& cause) {
    return std::string{"is in doubt: "} + cause.what() + lines_of(part);
  } catch (const std::exception& cause) {
    return std::string{"did not commit: "} + cause.what() + lines_of(part);
  }
}

std::string report(const share_list& shares, const std::vector<std::exception_ptr>& failures) {
  std::string text = partly_loaded;
  for (std::size_t at = 0; at < shares.size(); ++at) {
    text += "\nshare " + std::to_string(at + 1) + " of " + std::to_string(shares.size()) + " (" +
            std::to_string(shares[at]->loaded()) + " rows) " + fate_of(*shares[at], failures[at]);
  }
  return text;
}

}  // namespace

void commit_shares(const share_list& shares) {
  if (shares.size() == 1) return shares.front()->commit();
  // Made first: once a share is in, not even a lack of memory may pass for a load of nothing.
  partial_commit_error partial{partly_loaded};
  std::vector<std::exception_ptr> failures(shares.size());
  bool has_failed = false;
  for (std::size_t at = 0; at < shares.size(); ++at) {
    try {
      shares[at]->commit();
    } catch (const commit_unknown_error&) {
      failures[at] = std::current_exception();
    } catch (const std::exception&) {
      if (at == 0) throw;  // It can still be nothing.
      failures[at] = std::current_exception();
    }
    has_failed |= failures[at] && !shares[at]->lines().empty();
  }
  if (!has_failed) return;
  try {
    partial = partial_commit_error{report(shares, failures)};
  } catch (const std::bad_alloc&) {
  }
  throw partial_commit_error{partial};
}

}  // namespace pgflume::transfer
