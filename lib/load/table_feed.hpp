// Reads one table's records on a thread of its own, a few batches ahead of the connections.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "load/send/input_batch.hpp"
#include "load/source/table_set_source.hpp"
#include "load/target.hpp"

namespace pgflume::load {

/// A table, or a share of it, from its list of inputs to its last batch. Unless the options keep
/// rejects, the first bad record fails the load.
class table_feed final : public batch_supply, private record_receiver {
 public:
  /// Lists the inputs. `table` is the target's quoted name. `options` must outlive the feed.
  table_feed(share_reader& reader, table_share share, const std::string& table,
             const load_options& options, detail::job_state& job);
  ~table_feed();

  /// Starts to read, unless another connection has done so.
  void start_reading(std::shared_ptr<const load_target> target);
  /// Says whether the input is large enough to repay dropping and building an index. The batches
  /// that it looks at are still to be taken.
  bool has_many_records(const std::function<void()>& while_idle);
  /// Any thread may call it. It throws what reading threw. Each input gives at least one batch.
  std::shared_ptr<input_batch> take(const std::function<void()>& while_idle) override;
  void give_back(std::shared_ptr<input_batch>&& used) override;

  // These three are valid once the last batch has been taken.
  std::uint64_t records_read() const noexcept { return records_read_; }
  const std::set<std::string>& columns_read() const noexcept { return columns_read_; }
  /// Throws `value_error` if the load removes rows, and has no record to put in their place.
  void check_is_not_empty(std::uint64_t rejected) const;

  const std::unique_ptr<record_source> source;
  const std::vector<input_description> inputs;

 private:
  void run() noexcept;
  void start(const format::input_layout& layout) override;
  void switch_to(std::shared_ptr<const open_input> input) override { input_ = std::move(input); }
  format::record_batch& batch() override;
  void deliver() override;
  void check() const override;
  void set_faults_apart(input_batch& filled) const;
  void check_ending(const input_description& input, std::uint64_t records,
                    const input_ending& ending);
  bool removes_rows() const noexcept { return options_.truncate || options_.delete_missing; }
  [[noreturn]] void refuse_as_empty(const std::string& fact) const;

  const load_options& options_;
  detail::job_state& job_;
  std::shared_ptr<const load_target> target_;

  std::size_t input_index_ = 0;
  std::shared_ptr<const open_input> input_;
  std::shared_ptr<input_batch> filling_;
  std::uint64_t batches_made_ = 0;
  std::uint64_t records_read_ = 0;
  std::set<std::string> columns_read_;
  // The inputs that have no record, and no proof that they should have none.
  std::size_t empty_files_ = 0;
  std::string first_empty_;

  std::mutex mutex_;
  std::condition_variable has_batch_;
  std::condition_variable has_room_;
  std::deque<std::shared_ptr<input_batch>> ready_;
  std::size_t ready_bytes_ = 0;
  std::vector<std::shared_ptr<input_batch>> spare_;
  std::exception_ptr failure_;
  bool has_ended_ = false;
  std::atomic<bool> stopped_ = false;
  std::thread thread_;
};

/// Keeps the feeds that are open. It must outlive the load's sessions, so that a failed load rolls
/// back before it waits for a source that is blocked. It is safe on any thread.
class table_feeds {
 public:
  /// Where the table has fewer pieces than shares, all shares get one feed of the whole table.
  std::shared_ptr<table_feed> open(const table_set_source& source, share_reader& reader,
                                   table_share share, const std::string& table,
                                   const load_options& options, detail::job_state& job);
  /// Lets go of a whole table's feed, once its records are loaded.
  void close(table_share share);

 private:
  std::mutex mutex_;
  std::map<std::size_t, std::shared_ptr<table_feed>> open_;
};

inline bool shares_one_feed(const table_set_source& source, table_share share) {
  return source.tables()[share.table].pieces < share.count;
}

}  // namespace pgflume::load
