#include "client/running_query.hpp"

#include <utility>

#include "io/blocking_driver.hpp"

namespace pgflume::detail {

const column_list& no_columns() noexcept {
  static const shared_columns none{column_list{}};
  return none;
}

running_query::running_query(std::shared_ptr<engine> driven, const session::request& wanted)
    : engine_(std::move(driven)) {
  engine_->start(wanted);
  advance();
  columns_ = engine_->protocol().columns();
}

running_query::~running_query() {
  if (summary_ || failure_) return;
  try {
    leave();
  } catch (...) {  // Whoever wants the error calls close().
  }
}

progress running_query::advance() {
  if (failure_) std::rethrow_exception(failure_);
  if (summary_) return progress::done;
  try {
    const progress reached = io::advance_blocking(*engine_);
    if (reached == progress::done) summary_ = engine_->protocol().outcome().conclude();
    return reached;
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
}

batch_view running_query::next() {
  return advance() == progress::rows ? engine_->protocol().batch() : batch_view{};
}

summary running_query::finish() {
  while (advance() != progress::done) {
  }
  return *summary_;
}

summary running_query::leave() {
  if (!summary_ && !failure_) engine_->protocol().stop(session::stop_reason::left_early);
  return finish();
}

}  // namespace pgflume::detail
