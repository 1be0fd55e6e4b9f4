// Reads one table's records on a thread of its own, a few batches ahead of the connections.
#include "load/table_feed.hpp"

#include "base/remedy_text.hpp"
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

table_feed::table_feed(share_reader& reader, table_share share, const std::string& table,
                       const load_options& options, detail::job_state& job)
    : source(reader.open(share, options)),
      inputs(source->list_inputs(table, job)),
      options_(options),
      job_(job) {}

table_feed::~table_feed() {
  {
    const std::lock_guard lock{mutex_};
    stopped_ = true;
  }
  has_room_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void table_feed::start_reading(std::shared_ptr<const load_target> target) {
  const std::lock_guard lock{mutex_};
  if (thread_.joinable()) return;
  target_ = std::move(target);
  thread_ = std::thread{&table_feed::run, this};
}

void table_feed::run() noexcept {
  std::exception_ptr failure;
  try {
    for (; input_index_ < inputs.size(); ++input_index_) {
      const input_description& input = inputs[input_index_];
      try {
        const std::uint64_t before = records_read_;
        const input_ending ending = source->read(input_index_, *target_, *this, job_);
        batch() = {};  // An empty batch lets the load see an input that has no record.
        deliver();
        check_ending(input, records_read_ - before, ending);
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

// A load that removes rows must not take an input that a failed producer may have left.
void table_feed::check_ending(const input_description& input, std::uint64_t records,
                              const input_ending& ending) {
  if (!removes_rows() || ending.is_proven_whole) return;
  if (input.is_stream && ending.is_mid_line) {
    throw value_error{
        "its last line has no end, as when the program before a pipe is cut off: if it is whole, "
        "end that line, or load it from a file"};
  }
  if (records > 0 || options_.allow_empty) return;
  if (input.is_stream)
    refuse_as_empty("it is empty of records, as when " + ending.cause_of_emptiness);
  if (empty_files_++ == 0) first_empty_ = input.name;
}

void table_feed::check_is_not_empty(std::uint64_t rejected) const {
  if (!removes_rows() || options_.allow_empty) return;
  if (records_read_ > 0 && records_read_ == rejected) refuse_as_empty("every record was rejected");
  if (empty_files_ == 0) return;
  const std::string others = std::to_string(empty_files_ - 1);
  const std::string fact =
      first_empty_ + (empty_files_ == 1 ? " has" : " and " + others + " more have") + " no record";
  if (records_read_ == 0) refuse_as_empty(fact);
  job_.warn("empty_input", fact);
}

void table_feed::refuse_as_empty(const std::string& fact) const {
  const char* const deed =
      options_.delete_missing ? "delete the missing rows" : "truncate the table";
  throw value_error{fact + ": to " + deed + " all the same, give " +
                    remedy_text("allow_empty", "true")};
}

void table_feed::start(const format::input_layout& layout) {
  input_ = std::make_shared<open_input>(inputs[input_index_].name, layout, target_->settings);
  for (const format::table_column& each : layout.columns) columns_read_.insert(each.name);
  for (const computed_column& each : target_->computed) columns_read_.insert(each.column);
}

void table_feed::check() const {
  job_.check();
  if (stopped_) throw error{"the load has ended"};
}

void table_feed::set_faults_apart(input_batch& filled) const {
  format::record_batch& batch = filled.batch;
  filled.faults.clear();
  if (batch.faults.empty()) return;
  if (!keeps_rejects(options_)) {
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

format::record_batch& table_feed::batch() {
  if (filling_) return filling_->batch;
  const std::lock_guard lock{mutex_};
  if (spare_.empty()) spare_.push_back(std::make_shared<input_batch>());
  filling_ = std::move(spare_.back());
  spare_.pop_back();
  return filling_->batch;
}

void table_feed::deliver() {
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

std::shared_ptr<input_batch> table_feed::take(const std::function<void()>& while_idle) {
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

bool table_feed::has_many_records(const std::function<void()>& while_idle) {
  constexpr std::size_t many_records = 10'000;
  constexpr std::size_t many_bytes = std::size_t{12} << 20;
  std::vector<std::shared_ptr<input_batch>> seen;
  std::size_t bytes = 0;
  bool has_many = false;
  for (std::size_t records = 0; !has_many;) {
    std::shared_ptr<input_batch> next = take(while_idle);
    if (!next) break;
    records += next->size();
    bytes += next->footprint();
    has_many = records >= many_records || bytes >= many_bytes;
    seen.push_back(std::move(next));
  }
  const std::lock_guard lock{mutex_};
  ready_.insert(ready_.begin(), seen.begin(), seen.end());
  ready_bytes_ += bytes;
  return has_many;
}

void table_feed::give_back(std::shared_ptr<input_batch>&& used) {
  used->batch.typed.reset();
  used->batch.typed_bytes = 0;
  used->batch.is_framed = false;
  used->batch.late_fields = {};
  if (used->footprint() > largest_spare) return;
  const std::lock_guard lock{mutex_};
  if (!has_ended_ && spare_.size() < most_spares) spare_.push_back(std::move(used));
}

std::shared_ptr<table_feed> table_feeds::open(const table_set_source& source, share_reader& reader,
                                              table_share share, const std::string& table,
                                              const load_options& options, detail::job_state& job) {
  // A server's feed must not outlive its reader's connection.
  if (!source.is_local() || (share.count > 1 && !shares_one_feed(source, share)))
    return std::make_shared<table_feed>(reader, share, table, options, job);
  const std::lock_guard lock{mutex_};
  std::shared_ptr<table_feed>& kept = open_[share.table];
  if (!kept)
    kept = std::make_shared<table_feed>(reader, table_share{share.table}, table, options, job);
  return kept;
}

void table_feeds::close(table_share share) {
  const std::lock_guard lock{mutex_};
  if (share.count == 1) open_.erase(share.table);
}

}  // namespace pgflume::load
