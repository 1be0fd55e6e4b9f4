// The batches of one input, with a way to look at those that are still to come.
#pragma once

#include <map>

#include "format/spelling/normalizer.hpp"
#include "load/source/files/input_reading.hpp"
#include "load/source/record_spool.hpp"

namespace pgflume::load {

/// Batches that a preview has read wait in a temporary file, so a pipe behaves as a file does.
class batch_queue {
 public:
  /// `reader` must outlive the queue.
  explicit batch_queue(input_reading& reader) : reader_(reader) {}

  /// Refills the batch, or returns false at the end of the input.
  bool next(format::record_batch& batch) {
    if (held_.size() == 0) return read(batch);
    reader_.check();
    batch = held_.take();
    return true;
  }

  /// The layout of a batch that `next` has just given.
  const format::input_layout& layout_of(const format::record_batch& batch) const {
    const auto kept = layouts_.find(batch.width);
    return kept != layouts_.end() ? kept->second : reader_.layout();
  }

  /// Shows the coming batches to `visit` in order, until it returns false.
  void preview(const format::batch_visitor& visit) {
    for (std::size_t place = 0; place < held_.size(); ++place) {
      reader_.check();
      const format::record_batch batch = held_.peek(place);
      if (!visit(layouts_.at(batch.width).columns, batch)) return;
    }
    for (format::record_batch batch; read(batch);) {
      held_.add(batch, 0, batch.records.size());
      layouts_.try_emplace(batch.width, reader_.layout());
      if (!visit(reader_.layout().columns, batch)) return;
    }
  }

 private:
  bool read(format::record_batch& batch) {
    has_ended_ = has_ended_ || !reader_.next(batch);
    return !has_ended_;
  }

  input_reading& reader_;
  bool has_ended_ = false;
  record_spool held_;
  /// The layouts that the reader may have left behind in a preview, by their number of columns.
  std::map<std::size_t, format::input_layout> layouts_;
};

}  // namespace pgflume::load
