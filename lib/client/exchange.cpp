#include <pgflume/detail/exchange.hpp>

#include <utility>

#include "client/engine.hpp"
#include "client/result_storage.hpp"

namespace pgflume::detail {

struct exchange::state {
  session::machine& protocol() const noexcept { return driven->protocol(); }

  std::shared_ptr<engine> driven;
  std::shared_ptr<const column_list> columns;
  std::shared_ptr<result_storage> kept;
  summary ending;
  std::exception_ptr failure;
  bool ended = false;
};

exchange::exchange(std::shared_ptr<engine> driven, purpose goal, const query_state& statement,
                   std::span<const wire_format> typed_formats)
    : state_(std::make_unique<state>()) {
  state_->driven = std::move(driven);
  state_->driven->start({goal, statement, typed_formats});
}

exchange::~exchange() {
  if (!has_ended()) driven().close();
}

progress exchange::advance() {
  if (state_->failure) std::rethrow_exception(state_->failure);
  if (state_->ended) return progress::done;
  try {
    const progress reached = driven().advance();
    if (!state_->columns && !driven().is_unseen()) state_->columns = state_->protocol().columns();
    if (reached == progress::done) {
      state_->ending = state_->protocol().outcome().conclude();
      state_->ended = true;
    }
    return reached;
  } catch (...) {
    state_->failure = std::current_exception();
    state_->ended = true;
    throw;
  }
}

bool exchange::has_ended() const noexcept { return state_->ended; }

void exchange::leave() noexcept {
  if (!has_ended()) state_->protocol().stop(session::stop_reason::left_early);
}

void exchange::fail(std::exception_ptr error) noexcept {
  if (!has_ended()) state_->protocol().fail(std::move(error));
}

const column_list& exchange::columns() const noexcept {
  return state_->columns ? *state_->columns : no_columns();
}

bool exchange::returns_result() const noexcept { return state_->columns != nullptr; }

batch_view exchange::batch() const noexcept { return state_->protocol().batch(); }

void exchange::keep_batch() {
  if (!state_->kept) state_->kept = std::make_shared<result_storage>();
  state_->kept->append(state_->protocol());
}

bool exchange::is_full() const noexcept {
  return driven().is_unseen() || state_->protocol().output_is_full();
}

void exchange::add_execution(parameter_list& parameters) {
  driven().add_execution(parameters);
  parameters.types.clear();
  parameters.formats.clear();
  parameters.values.clear();
  parameters.needs_ascii_safe_encoding = false;
}

void exchange::add_copy_data(std::string_view bytes) {
  if (!has_ended()) state_->protocol().add_copy_data(bytes);
}

void exchange::end_data() {
  if (!has_ended()) driven().end_data();
}

const summary& exchange::ending() const noexcept { return state_->ending; }

result exchange::take_result() {
  if (!state_->kept) state_->kept = std::make_shared<result_storage>();
  state_->kept->columns = state_->columns;
  state_->kept->ending = state_->ending;
  return access::make<result>(std::move(state_->kept));
}

prepared_statement exchange::take_prepared(query statement) {
  access::state(statement).prepared = driven().take_prepared();
  return access::make<prepared_statement>(std::move(statement));
}

std::optional<notification> exchange::take_notification() noexcept {
  return state_->protocol().notifications().take();
}

engine& exchange::driven() const noexcept { return *state_->driven; }

}  // namespace pgflume::detail
