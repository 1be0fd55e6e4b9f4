#include "result_set.hpp"

#include <cerrno>

namespace pgflume::adbc {
namespace {

int errno_for(AdbcStatusCode status) {
  if (status == ADBC_STATUS_OK) return 0;
  if (status == ADBC_STATUS_CANCELLED) return ECANCELED;
  const bool is_invalid =
      status == ADBC_STATUS_INVALID_DATA || status == ADBC_STATUS_INVALID_ARGUMENT;
  return is_invalid ? EINVAL : EIO;
}

}  // namespace

result_set::owned_error::~owned_error() {
  if (error.release != nullptr) error.release(&error);
}

result_set::result_set(std::shared_ptr<session> owner, bool may_write, const opener& open)
    : owner_(std::move(owner)), db_(&owner_->db_for_statement()), may_write_(may_write) {
  operation_.emplace(*owner_);
  // A cancel fails the transaction, and a reader who has seen enough does not mean to.
  has_savepoint_ = !may_write && db_->state() == connection_state::in_transaction;
  if (has_savepoint_) db_->execute("savepoint pgflume_result");
  owner_->lend_to(this);
  try {
    rows_ = held_stream{open(*db_)};
    schema_.emplace(schema_of(rows_));
    while (is_running_ && ready_.size() < 2) read_batch();
  } catch (...) {
    end(false);
    throw;
  }
}

result_set::result_set(std::shared_ptr<session> owner, std::shared_ptr<job_monitor> job,
                       held_stream rows)
    : owner_(std::move(owner)), rows_(std::move(rows)) {
  operation_.emplace(*owner_, std::move(job));
  schema_.emplace(schema_of(rows_));
}

void result_set::read_batch() {
  held_array batch;
  if (rows_->get_next(rows_.get(), batch.get()) != 0) throw_failure_of(rows_);
  if (!batch) return end(false);
  operation_->check();
  rows_read_ += batch->length;
  ready_.push_back(std::move(batch));
}

void result_set::end(bool undoes) noexcept {
  if (undoes && db_ != nullptr) db_->cancel();
  rows_ = {};
  operation_.reset();  // Last, since it keeps a job's monitor alive.
  if (db_ != nullptr) {
    try {
      if (has_savepoint_ && undoes) db_->execute("rollback to pgflume_result");
      if (has_savepoint_ && db_->state() == connection_state::in_transaction)
        db_->execute("release pgflume_result");
    } catch (...) {  // The transaction has failed, which its commit will say.
    }
    owner_->lend_to(nullptr);
  }
  is_running_ = false;
}

void result_set::stop(const char* why) noexcept {
  ready_.clear();
  std::exception_ptr unread_failure;
  failure_.status = guarded(&failure_.error, [&] {
    try {
      for (held_array batch; may_write_; batch = {}) {
        if (rows_->get_next(rows_.get(), batch.get()) != 0) throw_failure_of(rows_);
        if (!batch) break;
      }
    } catch (...) {
      unread_failure = std::current_exception();
      throw;
    }
    throw failure{ADBC_STATUS_INVALID_STATE,
                  std::string{"the result was closed before its end, as "} + why};
  });
  end(!may_write_);
  // In a transaction that is still sound, only the rows' conversion has failed.
  if (unread_failure && db_->state() != connection_state::in_transaction)
    owner_->report_later(unread_failure);
}

void result_set::abandon(const char* why) noexcept {
  if (!is_running_) return;
  const session::lock_type lock = db_ != nullptr ? owner_->lock() : session::lock_type{};
  if (is_running_) stop(why);
}

int result_set::next(ArrowArray* out) noexcept {
  *out = {};
  // One that has ended takes no lock, since a load on the same connection may be reading it.
  session::lock_type lock;
  if (is_running_ && db_ != nullptr) lock = owner_->lock();
  if (is_running_ && ready_.empty()) {
    failure_.status = guarded(&failure_.error, [this] { read_batch(); });
    if (failure_.status != ADBC_STATUS_OK) end(false);
  }
  if (ready_.empty()) return errno_for(failure_.status);
  *out = ready_.front().hand_over();
  ready_.pop_front();
  return 0;
}

result_set& result_set::in(ArrowArrayStream* stream) noexcept {
  return **static_cast<std::shared_ptr<result_set>*>(stream->private_data);
}

void result_set::release(ArrowArrayStream* stream) noexcept {
  delete static_cast<std::shared_ptr<result_set>*>(stream->private_data);
  stream->release = nullptr;
}

ArrowArrayStream result_set::as_stream(std::shared_ptr<result_set> rows) {
  return {
      [](ArrowArrayStream* stream, ArrowSchema* out) noexcept {
        return errno_for(guarded(nullptr, [&] { *out = in(stream).schema_->copy().hand_over(); }));
      },
      [](ArrowArrayStream* stream, ArrowArray* out) noexcept { return in(stream).next(out); },
      [](ArrowArrayStream* stream) noexcept -> const char* {
        return in(stream).failure_.error.message;
      },
      release, new std::shared_ptr<result_set>{std::move(rows)}};
}

const AdbcError* result_set::error_of(ArrowArrayStream* stream, AdbcStatusCode* status) noexcept {
  if (stream == nullptr || stream->release != release) return nullptr;
  const owned_error& failed = in(stream).failure_;
  if (status != nullptr) *status = failed.status;
  return failed.status == ADBC_STATUS_OK ? nullptr : &failed.error;
}

}  // namespace pgflume::adbc
