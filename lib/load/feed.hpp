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
#include "load/input_notes.hpp"
#include "load/inputs.hpp"
#include "load/parcel.hpp"
#include "load/target.hpp"

namespace pgflume::transfer {

/// Reads a load's inputs on a thread of its own, a few parcels ahead of the connections.
class feed {
 public:
  enum class on_fault { fail, set_apart };
  /// Called on the reading thread after each input. It may throw, to fail the load.
  using end_handler = std::function<void(const planned_input&, const input_ending&)>;

  /// `target` and `job` must outlive it.
  feed(std::vector<planned_input> inputs, const load_target& target, on_fault policy,
       end_handler on_end, detail::job_state& job);
  feed(const feed&) = delete;
  feed& operator=(const feed&) = delete;
  ~feed();

  /// The next parcel, or null at the end. Calls `while_idle` now and then as it waits, and throws
  /// what reading threw. Every input gives at least one parcel. Safe on any thread.
  std::shared_ptr<parcel> take(const std::function<void()>& while_idle);
  /// Offers a parcel's memory for reuse.
  void give_back(std::shared_ptr<parcel> used);

  // After the end.
  std::uint64_t records_read() const noexcept { return records_read_; }
  const std::set<std::string>& columns_read() const noexcept { return columns_read_; }

 private:
  void run() noexcept;
  void read(const planned_input& input);
  void check_is_wanted() const;
  void set_faults_apart(parcel& filled) const;
  void estimate_rows(std::uint64_t bytes_read);
  std::shared_ptr<parcel> empty_parcel();
  void pass_on(std::shared_ptr<parcel> filled);

  std::vector<planned_input> inputs_;
  const load_target& target_;
  on_fault policy_;
  end_handler on_end_;
  detail::job_state& job_;

  std::optional<std::uint64_t> total_size_ = 0;
  std::uint64_t size_done_ = 0;
  std::uint64_t parcels_made_ = 0;
  std::uint64_t records_read_ = 0;
  std::set<std::string> columns_read_;
  input_notes notes_;

  std::mutex mutex_;
  std::condition_variable has_parcel_;
  std::condition_variable has_room_;
  std::deque<std::shared_ptr<parcel>> ready_;
  std::size_t ready_bytes_ = 0;
  std::vector<std::shared_ptr<parcel>> spare_;
  std::exception_ptr failure_;
  bool has_ended_ = false;
  std::atomic<bool> stopped_ = false;
  std::thread thread_;
};

}  // namespace pgflume::transfer
