// The source of a load from files, pipes, `byte_source`s or Arrow streams.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <set>

#include "files/scratch_file.hpp"
#include "format/spelling/column_rule.hpp"
#include "load/source/files/planned_input.hpp"
#include "load/source/record_source.hpp"

namespace pgflume::load {

/// Unpacks and parses its inputs, and normalizes their values.
class file_source final : public record_source {
 public:
  /// Lists the inputs, given the target's quoted name.
  using planner = std::function<std::vector<planned_input>(const std::string& table,
                                                           const format::note_handler&)>;

  /// `options` must outlive the source.
  file_source(planner plan, const load_options& options)
      : plan_(std::move(plan)), options_(options) {}

  std::vector<input_description> list_inputs(const std::string& table,
                                             detail::job_state& job) override;
  /// Gives the columns of a table for all the inputs, which stay there to be read afterwards. A
  /// type's name may come from a file, unchecked.
  std::vector<format::stored_column> survey(const std::string& encoding, detail::job_state& job);
  const format::new_names& surveyed_names() const noexcept { return *new_names_; }
  input_ending read(std::size_t index, const load_target& target, record_receiver& out,
                    detail::job_state& job) override;

 private:
  format::input_purpose purpose(std::vector<std::string> computed);
  void pass_on(const format::reader_note& given, const planned_input& input,
               detail::job_state& job);
  void estimate_rows(std::uint64_t bytes_read, detail::job_state& job) const;

  planner plan_;
  const load_options& options_;
  std::vector<planned_input> inputs_;
  /// A survey copies the inputs that can be read only once, so that the load can read them again.
  std::list<files::scratch_file> copies_;
  /// For each kind of note, the input that gave it first. Later inputs like it are only counted.
  std::map<std::string, const planned_input*> first_with_note_;
  std::set<const planned_input*> inputs_alike_;
  std::set<std::string> names_met_;
  std::shared_ptr<format::new_names> new_names_ = std::make_shared<format::new_names>();
  std::shared_ptr<format::currency_list> currencies_ = std::make_shared<format::currency_list>();
  std::optional<std::uint64_t> total_size_ = 0;
  std::uint64_t size_done_ = 0;
  std::uint64_t records_read_ = 0;
};

class table_set_source;

/// Gives the planned inputs as a source of one table.
std::unique_ptr<table_set_source> files_as_table(file_source::planner plan);

}  // namespace pgflume::load
