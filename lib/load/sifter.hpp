#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "load/sender.hpp"

namespace pgflume::transfer {

/// Loads the good records of a window in pieces, each under a savepoint, and finds the bad ones. A
/// record counts as bad only once it has failed alone.
class sifter {
 public:
  struct listener {
    /// These records are stored, and still in the window.
    std::function<void(const record_window&, std::uint64_t first, std::uint64_t end)> on_good{};
    /// Returns whether to go on.
    std::function<bool(record_place, const refusal&)> on_bad;
  };

  sifter(sender& out, listener hearer) : out_(out), hearer_(std::move(hearer)) {}

  void sift(record_window& window);
  /// Loads all that a sealed window holds, or none of it.
  std::optional<refusal> try_together(record_window& window);

  std::uint64_t loaded() const noexcept { return loaded_; }

 private:
  void run(const char* sql) const { out_.to().db.execute_script(sql); }
  void keep_piece() const;
  std::optional<refusal> try_piece(record_window& window, std::uint64_t first, std::uint64_t limit);
  void adapt_format(wire_format tried, std::uint64_t first);
  void narrow(std::uint64_t first, std::uint64_t end, const refusal& why);

  sender& out_;
  listener hearer_;
  std::uint64_t loaded_ = 0;
  /// Where the next pieces must end, the nearest last.
  std::vector<std::uint64_t> stops_;
  /// The usual distance between the records that spoil a piece, and the place of the latest.
  std::uint64_t gap_ = std::uint64_t{1} << 18;
  std::uint64_t last_spoiled_ = 0;
  std::uint64_t text_until_ = 0;
  std::uint64_t text_run_ = 1;
};

}  // namespace pgflume::transfer
