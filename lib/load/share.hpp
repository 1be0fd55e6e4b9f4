#pragma once

#include <optional>
#include <vector>

#include <pgflume/transaction.hpp>

#include "load/rejects.hpp"
#include "load/sender.hpp"

namespace pgflume::transfer {

/// What a load's connections have in common.
struct load_context {
  const load_options& options;
  const load_target& target;
  feed& source;
  reject_log& rejects;
  detail::job_state& job;
  /// Throws once the load should stop.
  std::function<void()> check;
};

/// One connection's part of a load, in one transaction, which is rolled back unless committed.
class share {
 public:
  explicit share(connection db) : db_(std::move(db)) {}

  /// Starts the transaction, and takes no snapshot.
  void begin(bool as_utf8);
  /// Locks the table that was found, or throws.
  void lock(const target_name& name, const load_options& options);
  /// Loads parcels until the feed ends, and runs the deferred checks.
  void load(const load_context& context);
  void commit() { transaction_->commit(); }

  connection& db() noexcept { return db_; }
  std::int32_t process_id() const noexcept { return process_id_; }
  std::uint64_t loaded() const noexcept { return loaded_; }
  /// Empty unless there are several shares.
  const std::vector<line_range>& lines() const noexcept { return lines_; }

 private:
  void stream(sender& out, record_window& window, const load_context& context);
  [[noreturn]] void search(sender& out, record_window& window, const refusal& why,
                           const load_context& context);
  void sift(sender& out, record_window& window, const load_context& context);
  void send_nothing(sender& out, const record_window& window);

  connection db_;
  std::optional<transaction> transaction_;
  std::int32_t process_id_ = 0;
  std::uint64_t loaded_ = 0;
  std::vector<line_range> lines_;
};

/// Commits each in turn. Throws `partial_commit_error` if only some do.
void commit_shares(const std::vector<std::unique_ptr<share>>& shares);

}  // namespace pgflume::transfer
