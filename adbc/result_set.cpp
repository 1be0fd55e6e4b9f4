// The stream of rows that the driver gives to a consumer.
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

std::int64_t count_of(const summary& done) {
  for (const char* counting :
       {"", "SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "MOVE", "FETCH", "COPY"}) {
    if (done.command == counting) return static_cast<std::int64_t>(done.rows);
  }
  return -1;
}

result_set::result_set(std::shared_ptr<session> owner, const query& statement,
                       std::optional<arrow_parameters> sets, const arrow_options& options)
    : owner_(std::move(owner)) {
  connection& db = owner_->db_for_statement();
  operation_.emplace(*owner_);
  statement_.emplace(db, statement, std::move(sets), options);
  if (owner_->has_call_transaction()) statement_->finish();
  schema_.emplace(held_schema{statement_->schema()});
  owner_->lend_to(this);
  has_session_ = true;
  leave_session_if_ended();
}

result_set::result_set(std::shared_ptr<session> owner, std::shared_ptr<job_monitor> job,
                       held_stream rows)
    : owner_(std::move(owner)) {
  operation_.emplace(*owner_, std::move(job));
  job_rows_ = std::move(rows);
  schema_.emplace(schema_of(job_rows_));
}

// A result that has ended takes no lock, since a load on the same connection may be reading it.
session::lock_type result_set::lock_while_running() {
  return has_session_ ? owner_->lock() : session::lock_type{};
}

void result_set::leave_session_if_ended() noexcept {
  if (!has_session_ || statement_->is_running()) return;
  if (const std::optional<summary>& done = statement_->ending()) row_count_ = count_of(*done);
  operation_.reset();
  owner_->lend_to(nullptr);
  has_session_ = false;
}

void result_set::run_to_end(void (arrow_result::*run)()) {
  if (!has_session_) return;
  std::exception_ptr cause;
  try {
    ((*statement_).*run)();
  } catch (const cancelled_error&) {
    // Whoever cancelled this very statement expects it to fail.
    if (!operation_->is_cancelled()) cause = std::current_exception();
  } catch (...) {
    cause = std::current_exception();
  }
  leave_session_if_ended();
  if (cause) std::rethrow_exception(cause);
}

void result_set::finish() {
  if (!has_session_) return;
  // The statement may have ended before the cancel reached it, and its reader must fail even so.
  if (failure_.status == ADBC_STATUS_OK)
    failure_.status = guarded(&failure_.error, [this] { operation_->check(); });
  const bool keeps_rows = failure_.status == ADBC_STATUS_OK && !is_given_up_;
  run_to_end(keeps_rows ? &arrow_result::finish : &arrow_result::discard);
}

held_array result_set::read_batch() {
  if (is_given_up_) throw failure{ADBC_STATUS_INVALID_STATE, "the cursor has been closed"};
  if (operation_) operation_->check();
  if (statement_) return held_array{statement_->next()};
  held_array batch;
  if (job_rows_->get_next(job_rows_.get(), batch.get()) != 0) throw_failure_of(job_rows_);
  return batch;
}

int result_set::next(ArrowArray* out) noexcept {
  *out = {};
  const session::lock_type lock = lock_while_running();
  if (failure_.status == ADBC_STATUS_OK)
    failure_.status = guarded(&failure_.error, [&] { *out = read_batch().hand_over(); });
  leave_session_if_ended();
  if (failure_.status != ADBC_STATUS_OK) job_rows_ = {};
  return errno_for(failure_.status);
}

void result_set::close() noexcept {
  const session::lock_type lock = lock_while_running();
  try {
    run_to_end(&arrow_result::discard);
  } catch (...) {
    owner_->report_later(std::current_exception());
  }
  statement_.reset();
  job_rows_ = {};
  operation_.reset();
}

result_set& result_set::in(ArrowArrayStream* stream) noexcept {
  return **static_cast<std::shared_ptr<result_set>*>(stream->private_data);
}

void result_set::release(ArrowArrayStream* stream) noexcept {
  in(stream).close();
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
