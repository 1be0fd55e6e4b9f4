// Reads a load's inputs on a thread of its own, a few batches ahead of the connections.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <set>
#include <thread>

#include "jobs/job_state.hpp"
#include "load/plan/load_plan.hpp"
#include "load/send/input_batch.hpp"
#include "load/target.hpp"

namespace pgflume::load {

class read_ahead final : public batch_supply, private record_receiver {
 public:
  /// The arguments must outlive it. Without `keeps_faults`, the first bad record fails the load.
  read_ahead(record_source& source, const std::vector<input_description>& inputs,
             const load_target& target, load_plan& plan, bool keeps_faults, detail::job_state& job);
  read_ahead(const read_ahead&) = delete;
  read_ahead& operator=(const read_ahead&) = delete;
  ~read_ahead();

  /// Any thread may call it. It throws what reading threw. Each input gives at least one batch.
  std::shared_ptr<input_batch> take(const std::function<void()>& while_idle) override;
  void give_back(std::shared_ptr<input_batch>&& used) override;

  // These two are valid once the last batch has been taken.
  std::uint64_t records_read() const noexcept { return records_read_; }
  const std::set<std::string>& columns_read() const noexcept { return columns_read_; }

 private:
  void run() noexcept;
  void start(const format::input_layout& layout) override;
  void switch_to(std::shared_ptr<const open_input> input) override { input_ = std::move(input); }
  format::record_batch& batch() override;
  void deliver() override;
  void check() const override;
  void set_faults_apart(input_batch& filled) const;

  record_source& source_;
  const std::vector<input_description>& inputs_;
  const load_target& target_;
  load_plan& plan_;
  bool keeps_faults_;
  detail::job_state& job_;

  std::size_t input_index_ = 0;
  std::shared_ptr<const open_input> input_;
  std::shared_ptr<input_batch> filling_;
  std::uint64_t batches_made_ = 0;
  std::uint64_t records_read_ = 0;
  std::set<std::string> columns_read_;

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

}  // namespace pgflume::load
