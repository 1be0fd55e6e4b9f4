#pragma once

#include <map>
#include <string>
#include <string_view>

#include "jobs/job_state.hpp"
#include "load/inputs.hpp"

namespace pgflume::transfer {

/// Passes on what the readers detect, once for inputs that are alike.
class input_notes {
 public:
  /// `job` must outlive it, and so must each input.
  explicit input_notes(detail::job_state& job) : job_(job) {}

  void add(const planned_input& input, std::string_view words) {
    // Notes that differ only in a line's number or a count are of one kind.
    std::string kind{words};
    std::erase_if(kind, [](char each) { return each >= '0' && each <= '9'; });
    if (first_with_.try_emplace(std::move(kind), &input).first->second == &input) {
      job_.note(input.name + ": " + std::string{words});
    } else if (!input.is_export_part() && std::exchange(latest_alike_, &input) != &input) {
      ++alike_;
    }
  }

  void finish() {
    if (alike_ == 0) return;
    job_.note("notes like those above hold for " + (alike_ == 1
                                                        ? latest_alike_->name + " too"
                                                        : std::to_string(alike_) + " more inputs"));
  }

 private:
  detail::job_state& job_;
  std::map<std::string, const planned_input*> first_with_;
  const planned_input* latest_alike_ = nullptr;
  std::size_t alike_ = 0;
};

}  // namespace pgflume::transfer
