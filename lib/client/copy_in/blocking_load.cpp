#include <pgflume/detail/blocking_load.hpp>

#include <utility>

#include <pgflume/copy_writer.hpp>

namespace pgflume {

copy_writer<> connection::copy_in(std::string_view table, const column_list& source,
                                  const std::vector<std::string>& columns,
                                  const copy_options& options) {
  return copy_writer<>{detail::blocking_load{*this, {table, columns, source, options}}};
}

namespace detail {

void run_blocking_step(sequence_mover& mover) {
  const query step = mover.next();
  blocking_exchange running{mover.driven(), purpose::several, access::state(step)};
  running.finish();
  mover.take(running.preceding_results());
}

blocking_load::blocking_load(connection& db, load_buffer buffer) : buffer_(std::move(buffer)) {
  const query copy = buffer_.plan(db.fetch(buffer_.lookup()), access::state(db));
  running_ =
      std::make_unique<blocking_exchange>(access::state(db), purpose::copy_in, access::state(copy));
  buffer_.confirm(running_->columns());
  running_->wait();
}

blocking_exchange& blocking_load::running() const {
  if (!running_) throw usage_error{"the load has been moved from"};
  return *running_;
}

void blocking_load::flush() {
  buffer_.send(running());
  running_->wait();
}

summary blocking_load::finish() {
  buffer_.send_last(running());
  summary ending = running_->finish();
  for (sequence_mover& mover = buffer_.mover(); !mover.is_done();) {
    try {
      run_blocking_step(mover);
    } catch (...) {
      mover.fail(std::current_exception());
    }
  }
  buffer_.conclude();
  return ending;
}

}  // namespace detail
}  // namespace pgflume
