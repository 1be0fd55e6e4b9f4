// Copies records out of their batches, into memory or into a temporary file. Arrow's values become
// text, so that a copy holds no batch of Arrow's.
#pragma once

#include <array>
#include <deque>
#include <optional>
#include <vector>

#include "files/scratch_file.hpp"
#include "format/records.hpp"

namespace pgflume::load {

/// Copies the records from `first` up to `end`, with only the fields at `places` if that is given.
format::record_batch copy_records(const format::record_batch& batch, std::size_t first,
                                  std::size_t end, const std::vector<std::size_t>* places);

/// A queue of batches in a temporary file. That is open only while it holds any, since a load of
/// many tables keeps all their spools.
class record_spool {
 public:
  /// A batch that has faults must be added whole.
  void add(const format::record_batch& batch, std::size_t first, std::size_t end);
  std::size_t size() const noexcept { return held_.size(); }
  /// Gives the batch at this place in the queue, and keeps it there.
  format::record_batch peek(std::size_t place);
  format::record_batch take();

 private:
  /// Where a batch lies in the file, and the sizes of its packed parts.
  struct held_batch {
    std::uint64_t position;
    std::size_t width;
    std::array<std::size_t, 3> sizes;
  };

  std::optional<files::scratch_file> file_;
  std::uint64_t file_size_ = 0;
  std::deque<held_batch> held_;
};

}  // namespace pgflume::load
