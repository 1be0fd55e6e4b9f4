// Reads a load's inputs on a thread of its own, a few batches ahead of the connections.
#include "load/send/read_ahead.hpp"

#include "format/line_error.hpp"

namespace pgflume::load {
namespace {

constexpr std::size_t most_ready_bytes = std::size_t{4} << 20;
constexpr std::size_t most_spares = 8;
constexpr std::size_t largest_spare = std::size_t{3} << 19;

}  // namespace

void rethrow_naming(const std::string& name) {
  try {
    throw;
  } catch (const record_error&) {
    throw;
  } catch (const format::line_error& cause) {
    throw record_error{name + ", " + message_of(cause), cause.line(), std::nullopt};
  } catch (const value_error& cause) {
    throw value_error{name + ": " + message_of(cause)};
  } catch (const type_error& cause) {
    throw type_error{name + ": " + message_of(cause)};
  } catch (const usage_error& cause) {
    throw usage_error{name + ": " + message_of(cause)};
  }
}

read_ahead::read_ahead(record_source& source, const std::vector<input_description>& inputs,
                       const load_target& target, load_plan& plan, bool keeps_faults,
                       detail::job_state& job)
    : source_(source),
      inputs_(inputs),
      target_(target),
      plan_(plan),
      keeps_faults_(keeps_faults),
      job_(job),
      thread_(&read_ahead::run, this) {}

read_ahead::~read_ahead() {
  {
    const std::lock_guard lock{mutex_};
    stopped_ = true;
  }
  has_room_.notify_all();
  thread_.join();
}

void read_ahead::run() noexcept {
  std::exception_ptr failure;
  try {
    for (; input_index_ < inputs_.size(); ++input_index_) {
      const input_description& input = inputs_[input_index_];
      try {
        const std::uint64_t before = records_read_;
        const input_ending ending = source_.read(input_index_, target_, *this, job_);
        batch() = {};  // An empty batch lets the load see an input that has no record.
        deliver();
        plan_.check_input(input, records_read_ - before, ending);
      } catch (const error&) {
        rethrow_naming(input.name);
      }
    }
  } catch (...) {
    failure = std::current_exception();
  }
  const std::lock_guard lock{mutex_};
  failure_ = failure;
  has_ended_ = true;
  spare_.clear();
  has_batch_.notify_all();
}

void read_ahead::start(const format::input_layout& layout) {
  input_ = std::make_shared<open_input>(inputs_[input_index_].name, layout, target_.settings);
  for (const format::table_column& each : layout.columns) columns_read_.insert(each.name);
  for (const computed_column& each : target_.computed) columns_read_.insert(each.column);
}

void read_ahead::check() const {
  job_.check();
  if (stopped_) throw error{"the load has ended"};
}

void read_ahead::set_faults_apart(input_batch& filled) const {
  format::record_batch& batch = filled.batch;
  filled.faults.clear();
  if (batch.faults.empty()) return;
  if (!keeps_faults_) {
    const format::record_fault& first = batch.faults.front();
    const std::uint64_t line = batch.records[first.index].line;
    throw record_error{filled.input->place_of(line) + ": " + first.reason, line, std::nullopt};
  }
  const bool has_fields = !batch.lacks_fields();
  auto fault = batch.faults.begin();
  std::size_t kept = fault->index;
  for (std::size_t at = kept; at < batch.records.size(); ++at) {
    if (fault != batch.faults.end() && fault->index == at) {
      filled.faults.push_back({kept, batch.records[at], std::move(fault->reason)});
      while (fault != batch.faults.end() && fault->index == at) ++fault;
      continue;
    }
    if (has_fields)
      std::copy_n(batch.fields_of(at).data(), batch.width,
                  batch.fields.data() + kept * batch.width);
    batch.records[kept++] = batch.records[at];
  }
  batch.records.resize(kept);
  if (has_fields) batch.fields.resize(kept * batch.width);
  batch.faults.clear();
}

format::record_batch& read_ahead::batch() {
  if (filling_) return filling_->batch;
  const std::lock_guard lock{mutex_};
  if (spare_.empty()) spare_.push_back(std::make_shared<input_batch>());
  filling_ = std::move(spare_.back());
  spare_.pop_back();
  return filling_->batch;
}

void read_ahead::deliver() {
  std::shared_ptr<input_batch> filled = std::move(filling_);
  filled->input = input_;
  filled->number = batches_made_++;
  records_read_ += filled->size();
  set_faults_apart(*filled);
  std::unique_lock lock{mutex_};
  ready_bytes_ += filled->footprint();
  ready_.push_back(std::move(filled));
  has_batch_.notify_one();
  has_room_.wait(lock, [this] { return stopped_ || ready_bytes_ < most_ready_bytes; });
  check();
}

std::shared_ptr<input_batch> read_ahead::take(const std::function<void()>& while_idle) {
  std::unique_lock lock{mutex_};
  while (!has_batch_.wait_for(lock, std::chrono::milliseconds{50},
                              [this] { return has_ended_ || !ready_.empty(); })) {
    lock.unlock();
    while_idle();
    lock.lock();
  }
  if (failure_) std::rethrow_exception(failure_);
  if (ready_.empty()) return nullptr;
  std::shared_ptr<input_batch> next = std::move(ready_.front());
  ready_.pop_front();
  ready_bytes_ -= next->footprint();
  has_room_.notify_one();
  return next;
}

void read_ahead::give_back(std::shared_ptr<input_batch>&& used) {
  used->batch.typed.reset();
  used->batch.typed_bytes = 0;
  used->batch.is_framed = false;
  used->batch.late_fields = {};
  if (used->footprint() > largest_spare) return;
  const std::lock_guard lock{mutex_};
  if (!has_ended_ && spare_.size() < most_spares) spare_.push_back(std::move(used));
}

}  // namespace pgflume::load
