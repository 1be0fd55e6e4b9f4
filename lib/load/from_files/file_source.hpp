#pragma once

#include <functional>

#include "load/from_files/input_notes.hpp"
#include "load/from_files/planned_input.hpp"
#include "load/record_source.hpp"

namespace pgflume::transfer {

/// The records of files, pipes and `byte_source`s: unpacked, parsed and respelled.
class file_source final : public record_source {
 public:
  /// Gets the target's quoted name, with its schema.
  using planner = std::function<std::vector<planned_input>(const std::string& table)>;

  explicit file_source(planner plan) : plan_(std::move(plan)) {}

  std::vector<input_description> list_inputs(const std::string& table) override;
  input_ending read(std::size_t index, const load_target& target, record_receiver& out,
                    detail::job_state& job) override;

 private:
  void estimate_rows(std::uint64_t bytes_read, detail::job_state& job) const;

  planner plan_;
  std::vector<planned_input> inputs_;
  input_notes notes_;
  std::optional<std::uint64_t> total_size_ = 0;
  std::uint64_t size_done_ = 0;
  std::uint64_t records_read_ = 0;
};

}  // namespace pgflume::transfer
