#include "export/arrow/cursor.hpp"

#include <utility>

namespace pgflume::transfer {

arrow_cursor::arrow_cursor(const arrow_plan& plan, connection& db, const query& statement,
                           detail::job_state& job, run_options options)
    : plan_(plan),
      db_(db),
      job_(job),
      options_(std::move(options)),
      running_((job.check(), db.batches(plan.adapt(statement)))) {}

arrow_cursor::~arrow_cursor() {
  // Inside a transaction, the range's own destructor would read the rest.
  if (!has_ended_ && options_.on_failure == failure_policy::cancel) db_.cancel();
}

bool arrow_cursor::fill(format::arrow::batch_builder& batch) {
  using clock = detail::job_state::clock;
  if (rows_ == 0) plan_.check_columns(running_.columns());
  while (!has_ended_) {
    const clock::time_point start = clock::now();
    if (unread_.empty()) read_more();
    const clock::time_point arrival = clock::now();
    const std::uint64_t before = rows_;
    batch.append(unread_, rows_);
    job_.add({.rows = rows_ - before,
              .waiting_for_server = arrival - start,
              .converting = clock::now() - arrival});
    if (options_.on_whole_rows) options_.on_whole_rows();
    job_.check();
    if (!unread_.empty()) return true;
  }
  return false;
}

void arrow_cursor::read_more() {
  const batch_view rows = running_.next();
  unread_ = {detail::access::message(rows), rows.size_bytes()};
  has_ended_ = rows.empty();
  plan_.check_encoding(db_);
}

format::arrow::owned_array take_batch(format::arrow::batch_builder& batch, detail::job_state& job) {
  job.add({.bytes = batch.size_bytes()});
  return batch.finish();
}

}  // namespace pgflume::transfer
