#pragma once

#include <vector>

#include "load/rejects.hpp"
#include "load/sifter.hpp"

namespace pgflume::transfer {

/// Keeps the records that failed alone but that later ones may make good, such as a child that
/// comes before its parent.
class waiting_room {
 public:
  waiting_room(const load_target& target, reject_log& rejects, detail::job_state& job)
      : target_(target), rejects_(rejects), job_(job) {}

  /// Keeps the record, or rejects it if waiting cannot help.
  void receive(record_place place, const refusal& why);
  /// Loads or rejects all that wait.
  void clear(sifter& loader);
  bool is_empty() const noexcept { return guests_.empty(); }

 private:
  struct guest {
    std::shared_ptr<parcel> record;
    refusal why;
  };

  bool may_mend(const refusal& why) const;
  void reject(record_place place, const refusal& why);
  record_window gather() const;
  bool reject_those_failing_as(const refusal& why);
  bool try_each(sifter& loader);

  const load_target& target_;
  reject_log& rejects_;
  detail::job_state& job_;
  std::vector<guest> guests_;
  std::size_t footprint_ = 0;
  bool is_closed_ = false;
};

}  // namespace pgflume::transfer
