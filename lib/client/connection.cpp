#include <pgflume/connection.hpp>

#include <pgflume/error.hpp>

#include "client/result_storage.hpp"
#include "client/running_query.hpp"
#include "io/blocking_driver.hpp"

namespace pgflume {

using detail::access;
using session::purpose;

connection::connection(std::string_view conninfo, const connection_options& options)
    : state_(std::make_shared<detail::engine>(std::string{conninfo}, options)) {}

connection::connection(connection&& other) noexcept = default;

connection& connection::operator=(connection&& other) noexcept {
  if (this != &other) {
    close();
    state_ = std::move(other.state_);
  }
  return *this;
}

connection::~connection() { close(); }

const std::shared_ptr<detail::engine>& connection::engine() const {
  if (!state_) throw connection_error{"the connection is closed: it has been moved from"};
  return state_;
}

summary connection::execute(const query& statement) {
  return detail::running_query{engine(), {purpose::execute, access::state(statement)}}.finish();
}

result connection::fetch(const query& statement) {
  session::machine& source = engine()->protocol();
  auto storage = std::make_shared<detail::result_storage>();
  detail::running_query running{engine(), {purpose::read_rows, access::state(statement)}};
  while (!running.next().empty()) storage->append(source);
  storage->columns = running.columns();
  storage->ending = running.finish();
  return access::make<result>(std::move(storage));
}

batch_range connection::batches(const query& statement) {
  return access::make<batch_range>(std::make_unique<detail::running_query>(
      engine(), session::request{purpose::read_rows, access::state(statement)}));
}

std::optional<column_list> connection::describe(const query& statement) {
  detail::running_query running{engine(), {purpose::describe, access::state(statement)}};
  running.finish();
  if (!running.columns()) return std::nullopt;
  return *running.columns();
}

void connection::cancel() noexcept {
  if (state_) state_->cancels().interrupt();
}

void connection::close() noexcept {
  if (state_) io::close_blocking(*state_);
}

connection_state connection::state() const noexcept {
  return state_ ? state_->state() : connection_state::closed;
}

std::optional<std::string> connection::reported_setting(std::string_view name) const {
  const std::optional<std::string_view> value = engine()->protocol().reported().get(name);
  return value ? std::optional<std::string>{*value} : std::nullopt;
}

void connection::on_notice(notice_handler handler) { engine()->on_notice(std::move(handler)); }

}  // namespace pgflume
