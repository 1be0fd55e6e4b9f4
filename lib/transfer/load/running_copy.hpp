#pragma once

#include <optional>
#include <string_view>

#include "transfer/load/merge.hpp"
#include "transfer/load/parcel.hpp"

namespace pgflume::transfer {

/// Where one connection's rows go.
struct destination {
  /// That of the table that COPY fills.
  std::string_view bare_name() const noexcept {
    return staging ? staging_table::bare_name : std::string_view{target.name.bare};
  }

  connection& db;
  const load_target& target;
  std::optional<staging_table> staging{};
  bool freezes = false;
};

/// One COPY FROM STDIN. Destroyed unfinished, it fails the transaction.
class running_copy {
 public:
  running_copy(destination& to, const open_input& input, wire_format format);

  /// Returns when all is sent. Throws the server's error, if one has come. Nothing to send only
  /// looks for that.
  void send(std::string_view rows);
  /// Says how many rows reached the table.
  std::uint64_t finish();

 private:
  std::string switch_encoding(const std::string& encoding, const std::string& sql);

  destination& to_;
  wire_format format_;
  std::vector<std::string> columns_;
  bool has_switched_encoding_ = false;
  std::optional<detail::blocking_exchange> sending_;
};

}  // namespace pgflume::transfer
