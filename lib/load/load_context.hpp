#pragma once

#include <functional>
#include <vector>

#include "load/read_ahead.hpp"
#include "load/rejects/reject_log.hpp"

namespace pgflume::transfer {

/// What a load's connections have in common.
struct load_context {
  const load_options& options;
  const load_plan& plan;
  const load_target& target;
  const std::vector<input_description>& inputs;
  read_ahead& source;
  reject_log& rejects;
  detail::job_state& job;
  /// Throws once the load should stop.
  std::function<void()> check;
};

}  // namespace pgflume::transfer
