#include "load/piecewise_loader.hpp"

namespace pgflume::transfer {
namespace {

// A statement costs about as much as this many rows.
constexpr std::uint64_t statement_cost = 200;

}  // namespace

void piecewise_loader::keep_piece() const {
  const load_target& target = out_.to().target;
  if (target.has_late_checks && target.owns_transaction) {
    run("set constraints all immediate; set constraints all deferred");
  }
  run("release pgflume_piece; savepoint pgflume_piece");
}

// A spelling that binary cannot carry is often a bad one, so at first it travels alone. Where such
// spellings are frequent, ever longer runs go as text.
void piecewise_loader::adapt_format(wire_format tried, std::uint64_t first) {
  if (tried != wire_format::binary || !out_.met_other_spelling()) return;
  const bool is_soon = first == text_until_ && out_.reached() - first < statement_cost;
  text_run_ = is_soon ? std::min<std::uint64_t>(text_run_ * 4, 1U << 20) : 1;
  text_until_ = out_.reached() + text_run_;
}

std::optional<refusal> piecewise_loader::try_piece(recent_records& recent, std::uint64_t first,
                                                   std::uint64_t limit) {
  const open_input& input = recent[first].input();
  wire_format format = out_.best_format(input);
  if (first < text_until_ && !input.is_binary()) {
    format = wire_format::text;
    limit = std::min(limit, text_until_);
  }
  try {
    const std::uint64_t stored = out_.send(recent, first, limit, format);
    if (out_.reached() > first) keep_piece();
    adapt_format(format, first);
    loaded_ += stored;
    return std::nullopt;
  } catch (const server_error& cause) {
    refusal why = out_.refusal_in(cause);
    run("rollback to pgflume_piece");
    return why;
  }
}

// The row that the error names is only a hint, which the next pieces test. Without one, bisect.
void piecewise_loader::narrow(std::uint64_t first, std::uint64_t end, const refusal& why) {
  const bool has_hint = why.position.row > 0 && why.position.row <= end - first;
  const std::uint64_t suspect = first + (has_hint ? why.position.row - 1 : (end - first) / 2);
  if (stops_.empty()) {
    const std::uint64_t distance = suspect - std::min(suspect, last_bad_);
    gap_ = (std::min(gap_, 8 * distance + statement_cost) * 3 + distance) / 4;
    last_bad_ = suspect;
  }
  stops_.push_back(has_hint ? suspect + 1 : end);
  stops_.push_back(suspect);
}

void piecewise_loader::load(recent_records& recent) {
  stops_.clear();
  text_until_ = last_bad_ = recent.begin();
  run("savepoint pgflume_piece");
  for (std::uint64_t first = recent.begin(); out_.wait_for(recent, first); first = recent.begin()) {
    while (!stops_.empty() && stops_.back() <= first) stops_.pop_back();
    // Half the gap weighs the rows sent twice against the number of statements.
    const std::uint64_t size = std::max(gap_, first - std::min(first, last_bad_)) / 2 + 1;
    const std::optional<refusal> why =
        try_piece(recent, first, stops_.empty() ? first + size : stops_.back());
    const std::uint64_t end = out_.reached();
    if (why && end - first > 1) {
      narrow(first, end, *why);
      continue;
    }
    if (why && !hooks_.on_bad(recent[first], *why)) break;
    if (!why && hooks_.on_good) hooks_.on_good(recent, first, end);
    recent.release_before(end);
  }
  recent.release_before(recent.begin());
  run("release pgflume_piece");
}

std::optional<refusal> piecewise_loader::try_together(recent_records& recent) {
  run("savepoint pgflume_piece");
  try {
    std::uint64_t stored = 0;
    for (std::uint64_t first = recent.begin(); first < recent.end(); first = out_.reached()) {
      const bool is_binary = recent[first].input().is_binary();
      stored += out_.send(recent, first, recent.end(),
                          is_binary ? wire_format::binary : wire_format::text);
    }
    keep_piece();
    loaded_ += stored;
  } catch (const server_error& cause) {
    refusal why = out_.refusal_in(cause);
    run("rollback to pgflume_piece; release pgflume_piece");
    return why;
  }
  run("release pgflume_piece");
  if (hooks_.on_good) hooks_.on_good(recent, recent.begin(), recent.end());
  return std::nullopt;
}

}  // namespace pgflume::transfer
