#include "load/feed.hpp"

#include "files/unpacking.hpp"
#include "load/input_file.hpp"
#include "load/metered_source.hpp"

namespace pgflume::transfer {
namespace {

using clock = detail::job_state::clock;

constexpr std::size_t most_ready_bytes = std::size_t{4} << 20;
constexpr std::size_t most_spares = 8;
constexpr std::size_t largest_spare = std::size_t{3} << 19;

// A reader knows its lines, but not its file's name.
[[noreturn]] void rethrow_naming(const std::string& name) {
  const auto named = [&](const error& cause) {
    const std::string_view words = cause.what();
    return name + (words.starts_with("line ") || words.starts_with("record ") ? ", " : ": ") +
           cause.what();
  };
  try {
    throw;
  } catch (const record_error&) {
    throw;
  } catch (const value_error& cause) {
    throw value_error{named(cause)};
  } catch (const type_error& cause) {
    throw type_error{named(cause)};
  } catch (const usage_error& cause) {
    throw usage_error{named(cause)};
  }
}

}  // namespace

feed::feed(std::vector<planned_input> inputs, const load_target& target, on_fault policy,
           end_handler on_end, detail::job_state& job)
    : inputs_(std::move(inputs)),
      target_(target),
      policy_(policy),
      on_end_(std::move(on_end)),
      job_(job),
      notes_(job) {
  for (const planned_input& each : inputs_) {
    total_size_ =
        total_size_ && each.size ? std::optional{*total_size_ + *each.size} : std::nullopt;
  }
  thread_ = std::thread{&feed::run, this};
}

feed::~feed() {
  {
    const std::lock_guard lock{mutex_};
    stopped_ = true;
  }
  has_room_.notify_all();
  thread_.join();
}

void feed::run() noexcept {
  std::exception_ptr failure;
  try {
    for (const planned_input& input : inputs_) {
      try {
        read(input);
      } catch (const error&) {
        rethrow_naming(input.name);
      }
    }
    notes_.finish();
  } catch (...) {
    failure = std::current_exception();
  }
  const std::lock_guard lock{mutex_};
  failure_ = failure;
  has_ended_ = true;
  has_parcel_.notify_all();
}

void feed::read(const planned_input& input) {
  clock::time_point busy_since = clock::now();
  std::optional<input_file> file;
  if (input.source == nullptr) file.emplace(input, stopped_);
  // Either side of the unpacking may run long while the other stands still.
  stoppable_source packed{file ? *file : *input.source, [this] { check_is_wanted(); }};
  const auto unpacked = unpack(packed, input.packing, input.named_packing);
  stoppable_source plain{*unpacked, [this] { check_is_wanted(); }};
  metered_source source{plain, job_};
  const format::note_handler on_note = [&](std::string_view words) { notes_.add(input, words); };
  const auto reader = format::open_records(source, input.options, target_.columns,
                                           target_.client_encoding, on_note, input.origin());
  const auto opened = std::make_shared<open_input>(input.name, reader->layout(), target_.settings);
  format::respeller spelling{opened->layout, input.options, target_.settings, on_note};
  for (const format::table_column& each : opened->layout.columns) columns_read_.insert(each.name);

  std::uint64_t records = 0;
  for (bool has_more = true; has_more; busy_since = clock::now()) {
    std::shared_ptr<parcel> filled = empty_parcel();
    filled->input = opened;
    has_more = reader->next(filled->batch);
    if (has_more) {
      spelling.respell(filled->batch);
    } else {
      filled->batch = {};
    }
    records += filled->size();
    records_read_ += filled->size();
    set_faults_apart(*filled);
    source.report(busy_since);
    if (file) estimate_rows(size_done_ + file->bytes_read());
    pass_on(std::move(filled));
  }
  size_done_ += input.size.value_or(0);
  if (input.rows.value_or(records) != records) {
    throw value_error{"it has " + std::to_string(records) + " rows, and its manifest says " +
                      std::to_string(*input.rows)};
  }
  on_end_(input, {records, opened->is_binary() || input.is_export_part(), reader->ends_mid_line()});
}

void feed::check_is_wanted() const {
  job_.check();
  if (stopped_) throw error{"the load has ended"};
}

void feed::set_faults_apart(parcel& filled) const {
  format::record_batch& batch = filled.batch;
  filled.faults.clear();
  if (batch.faults.empty()) return;
  if (policy_ == on_fault::fail) {
    const format::record_fault& first = batch.faults.front();
    const std::uint64_t line = batch.records[first.index].line;
    throw record_error{filled.input->place_of(line) + ": " + first.reason, line, std::nullopt};
  }
  auto fault = batch.faults.begin();
  std::size_t kept = fault->index;
  for (std::size_t at = kept; at < batch.records.size(); ++at) {
    if (fault != batch.faults.end() && fault->index == at) {
      filled.faults.push_back({kept, batch.records[at], std::move(fault->reason)});
      while (fault != batch.faults.end() && fault->index == at) ++fault;
      continue;
    }
    std::copy_n(batch.fields_of(at).data(), batch.width, batch.fields.data() + kept * batch.width);
    batch.records[kept++] = batch.records[at];
  }
  batch.records.resize(kept);
  batch.fields.resize(kept * batch.width);
  batch.faults.clear();
}

void feed::estimate_rows(std::uint64_t bytes_read) {
  if (!total_size_ || bytes_read == 0) return;
  const double share = static_cast<double>(bytes_read) / static_cast<double>(*total_size_);
  job_.expect_rows(static_cast<std::uint64_t>(static_cast<double>(records_read_) / share));
}

std::shared_ptr<parcel> feed::empty_parcel() {
  const std::lock_guard lock{mutex_};
  if (spare_.empty()) return std::make_shared<parcel>();
  std::shared_ptr<parcel> used = std::move(spare_.back());
  spare_.pop_back();
  return used;
}

void feed::pass_on(std::shared_ptr<parcel> filled) {
  filled->number = parcels_made_++;
  std::unique_lock lock{mutex_};
  ready_bytes_ += filled->footprint();
  ready_.push_back(std::move(filled));
  has_parcel_.notify_one();
  has_room_.wait(lock, [this] { return stopped_ || ready_bytes_ < most_ready_bytes; });
  check_is_wanted();
}

std::shared_ptr<parcel> feed::take(const std::function<void()>& while_idle) {
  std::unique_lock lock{mutex_};
  while (!has_parcel_.wait_for(lock, std::chrono::milliseconds{50},
                               [this] { return has_ended_ || !ready_.empty(); })) {
    lock.unlock();
    while_idle();
    lock.lock();
  }
  if (failure_) std::rethrow_exception(failure_);
  if (ready_.empty()) return nullptr;
  std::shared_ptr<parcel> next = std::move(ready_.front());
  ready_.pop_front();
  ready_bytes_ -= next->footprint();
  has_room_.notify_one();
  return next;
}

void feed::give_back(std::shared_ptr<parcel> used) {
  if (used->footprint() > largest_spare) return;
  const std::lock_guard lock{mutex_};
  if (spare_.size() < most_spares) spare_.push_back(std::move(used));
}

}  // namespace pgflume::transfer
