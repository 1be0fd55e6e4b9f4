#pragma once

#include <optional>
#include <string_view>

#include "transfer/load/merge/merge.hpp"
#include "transfer/load/parcel.hpp"

namespace pgflume::transfer {

/// Where one connection's rows go.
struct destination {
  /// That of the table that the latest COPY filled.
  std::string_view bare_name() const noexcept {
    return is_staged ? staging_table::bare_name : std::string_view{target.name.bare};
  }

  connection& db;
  const load_target& target;
  conflict_action on_conflict = conflict_action::fail;
  bool freezes = false;
  std::optional<staging_table> staging{};
  bool is_staged = false;
};

/// One COPY FROM STDIN. Destroyed unfinished, it fails the transaction.
class running_copy {
 public:
  /// `to` and `input` must outlive it.
  running_copy(destination& to, const open_input& input, wire_format format);

  /// Returns when all is sent. Throws the server's error, if one has come. Nothing to send only
  /// looks for that.
  void send(std::string_view rows);
  /// Says how many rows reached the table.
  std::uint64_t finish();

 private:
  std::string switch_encoding(const std::string& encoding, const std::string& sql);

  destination& to_;
  const open_input& input_;
  wire_format format_;
  bool has_switched_encoding_ = false;
  std::optional<detail::blocking_exchange> sending_;
};

}  // namespace pgflume::transfer
