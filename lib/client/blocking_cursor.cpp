#include <pgflume/detail/blocking_cursor.hpp>

#include <utility>

#include <pgflume/detail/blocking_exchange.hpp>

namespace pgflume::detail {

blocking_cursor::blocking_cursor(std::shared_ptr<engine> driven, const query& statement,
                                 const row_formats& formats)
    : driven_(std::move(driven)), state_(std::make_unique<cursor_state>(statement, formats)) {
  fetch();
}

cursor_state& blocking_cursor::state() const {
  if (!state_) throw usage_error{"the range has been moved from"};
  return *state_;
}

batch_view blocking_cursor::next() {
  if (state().needs_fetch()) fetch();
  return state_->take_batch();
}

void blocking_cursor::fetch() {
  blocking_exchange running{driven_, purpose::read_rows, state_->begin_fetch(driven_),
                            state_->formats()};
  for (progress reached = running.first(); reached != progress::done; reached = running.wait()) {
    if (reached == progress::rows) state_->keep(running.batch());
  }
  state_->end_fetch(running);
}

}  // namespace pgflume::detail
