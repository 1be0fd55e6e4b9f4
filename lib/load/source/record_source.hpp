// All that a load knows of where one table's records come from.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <pgflume/load.hpp>

#include "format/record_reader.hpp"
#include "jobs/job_state.hpp"

namespace pgflume::load {

struct load_target;
struct open_input;

/// What is known of one input before it is read.
struct input_description {
  /// For messages.
  std::string name;
  /// Like a pipe, it ends in the same way whether its writer finished or failed.
  bool is_stream = false;
  /// Its values are known to be in the server's binary form.
  bool is_binary = false;
  /// Those under which a server printed its values, as far as they are known.
  std::map<std::string, std::string> settings{};
  /// Only those who may read this path may read its rejected records. If empty, only their owner.
  std::filesystem::path private_as{};
  /// As it is stored, or 0 if that is not known.
  std::uint64_t stored_bytes = 0;
};

/// How an input ended.
struct input_ending {
  /// As by a binary file's trailer, or by a manifest.
  bool is_proven_whole = false;
  bool is_mid_line = false;
  /// How a stream like this one comes to be empty by mistake.
  std::string cause_of_emptiness = "the program before a pipe fails";
};

/// Takes the records of one input.
class record_receiver {
 public:
  /// Comes first, and again before a batch with other columns.
  virtual void start(const format::input_layout& layout) = 0;
  /// The next batches have the same layout, but another name and their own count of records.
  virtual void switch_to(std::shared_ptr<const open_input> input) = 0;
  /// The batch to fill next. It may hold old records, whose memory is there to be reused.
  virtual format::record_batch& batch() = 0;
  /// Hands that batch over, and waits while the load is behind.
  virtual void deliver() = 0;
  /// Throws once the load wants no more. For a source to call as it waits.
  virtual void check() const = 0;

 protected:
  ~record_receiver() = default;
};

/// Whether the load goes on after a bad record.
inline bool keeps_rejects(const load_options& options) {
  return !options.rejects.file.empty() || options.rejects.handler;
}

/// Call it while handling an `error` of a reader, which knows its lines but not its input's name.
[[noreturn]] void rethrow_naming(const std::string& name);

/// Gives each record a last field for each of the target's constant columns.
void add_constants(format::record_batch& batch, const load_target& target, file_format kind);

/// One or more inputs, each with records of one layout.
class record_source {
 public:
  record_source() = default;
  record_source(const record_source&) = delete;
  record_source& operator=(const record_source&) = delete;
  virtual ~record_source() = default;

  /// Called once, before the table is locked. `table` is its quoted name, with its schema if that
  /// is known.
  virtual std::vector<input_description> list_inputs(const std::string& table,
                                                     detail::job_state& job) = 0;
  /// Called for each input in turn, on a thread of the load's. What it throws fails the load.
  virtual input_ending read(std::size_t index, const load_target& target, record_receiver& out,
                            detail::job_state& job) = 0;
};

}  // namespace pgflume::load
