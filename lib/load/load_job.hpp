#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "load/inputs.hpp"

namespace pgflume::transfer {

/// Gets the target's quoted name, with its schema.
using input_planner = std::function<std::vector<planned_input>(const std::string& table)>;

/// A whole load, from its first connection to its sequences.
load_summary run_load(const connector& connect, std::string_view table, const load_options& options,
                      const input_planner& plan);

}  // namespace pgflume::transfer
