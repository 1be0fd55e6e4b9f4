// The source of a load of C++ values.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <pgflume/detail/load_buffer.hpp>

#include "load/source/table_set_source.hpp"

namespace pgflume::load {

using detail::value_channel;

/// What messages call the rows of the load's own writer.
inline constexpr const char* own_writer_name = "the input";

/// What `load_rows` was asked for.
struct value_request {
  std::string table;
  /// Empty for all that are not generated.
  std::vector<std::string> columns;
  std::vector<detail::sent_type> types;
  load_options options;
};

/// Gives the rows that come through the channel as a source of one table. The arguments must
/// outlive it.
std::unique_ptr<table_set_source> values_as_table(const value_request& request,
                                                  value_channel& channel, detail::job_state& job);

/// Runs the load of that source, on `db` unless that is null. See `load_job.cpp`.
load_summary load_values(connection* db, const connector& connect, const value_request& request,
                         value_channel& channel);

}  // namespace pgflume::load
