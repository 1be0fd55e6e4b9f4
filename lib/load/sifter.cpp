#include "load/sifter.hpp"

namespace pgflume::transfer {
namespace {

// A statement costs about as much as this many rows.
constexpr std::uint64_t statement_cost = 200;

}  // namespace

void sifter::keep_piece() const {
  if (out_.to().target.has_late_checks)
    run("set constraints all immediate; set constraints all deferred");
  run("release pgflume_piece; savepoint pgflume_piece");
}

// A spelling that binary cannot carry is often a bad one, so at first it travels alone. Where such
// spellings are frequent, ever longer runs go as text.
void sifter::adapt_format(wire_format tried, std::uint64_t first) {
  if (tried != wire_format::binary || !out_.met_other_spelling()) return;
  const bool is_soon = first == text_until_ && out_.reached() - first < statement_cost;
  text_run_ = is_soon ? std::min<std::uint64_t>(text_run_ * 4, 1U << 20) : 1;
  text_until_ = out_.reached() + text_run_;
}

std::optional<refusal> sifter::try_piece(record_window& window, std::uint64_t first,
                                         std::uint64_t limit) {
  const open_input& input = window[first].input();
  wire_format format = out_.best_format(input);
  if (first < text_until_ && !input.is_binary()) {
    format = wire_format::text;
    limit = std::min(limit, text_until_);
  }
  try {
    const std::uint64_t stored = out_.send(window, first, limit, format);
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
void sifter::narrow(std::uint64_t first, std::uint64_t end, const refusal& why) {
  const bool has_hint = why.position.row > 0 && why.position.row <= end - first;
  const std::uint64_t suspect = first + (has_hint ? why.position.row - 1 : (end - first) / 2);
  if (stops_.empty()) {
    const std::uint64_t distance = suspect - std::min(suspect, last_spoiled_);
    gap_ = (std::min(gap_, 8 * distance + statement_cost) * 3 + distance) / 4;
    last_spoiled_ = suspect;
  }
  stops_.push_back(has_hint ? suspect + 1 : end);
  stops_.push_back(suspect);
}

void sifter::sift(record_window& window) {
  stops_.clear();
  text_until_ = last_spoiled_ = window.begin();
  run("savepoint pgflume_piece");
  for (std::uint64_t first = window.begin(); out_.reach(window, first); first = window.begin()) {
    while (!stops_.empty() && stops_.back() <= first) stops_.pop_back();
    // Half the gap weighs the rows sent twice against the number of statements.
    const std::uint64_t size = std::max(gap_, first - std::min(first, last_spoiled_)) / 2 + 1;
    const std::optional<refusal> why =
        try_piece(window, first, stops_.empty() ? first + size : stops_.back());
    const std::uint64_t end = out_.reached();
    if (why && end - first > 1) {
      narrow(first, end, *why);
      continue;
    }
    if (why && !hearer_.on_bad(window[first], *why)) break;
    if (!why && hearer_.on_good) hearer_.on_good(window, first, end);
    window.settle(end);
  }
  window.settle(window.begin());
  run("release pgflume_piece");
}

std::optional<refusal> sifter::try_together(record_window& window) {
  run("savepoint pgflume_piece");
  try {
    std::uint64_t stored = 0;
    for (std::uint64_t first = window.begin(); first < window.end(); first = out_.reached()) {
      const bool is_binary = window[first].input().is_binary();
      stored += out_.send(window, first, window.end(),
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
  if (hearer_.on_good) hearer_.on_good(window, window.begin(), window.end());
  return std::nullopt;
}

}  // namespace pgflume::transfer
