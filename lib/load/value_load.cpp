// The program's side of `load_rows`: the thread that runs the load, and the writers that feed it.
#include <pgflume/detail/value_load.hpp>

#include <algorithm>
#include <thread>
#include <utility>

#include <pgflume/identifier.hpp>

#include "base/remedy_text.hpp"
#include "load/source/value_channel.hpp"
#include "load/source/value_source.hpp"

namespace pgflume::detail {
namespace {

bool is_default_input(const input_options& input) {
  return !input.format && input.header == header_line::detect && !input.delimiter && !input.null &&
         !input.quote && !input.escape && input.encoding.empty() && input.columns.empty() &&
         input.renames.empty() && input.omitted.empty() && !input.dates && !input.decimals &&
         input.more_nulls.empty() && !input.assume_types &&
         input.max_record_size == input_options{}.max_record_size && !input.offsets &&
         input.long_delimiter.empty() && !input.backslashes && !input.empty_rows &&
         !input.repeated_header && input.force_null.empty() && !input.allow_short_rows &&
         !input.drop_nul && !input.omit_extra && !input.round;
}

void check_value_request(const load::value_request& request) {
  const load_options& options = request.options;
  const auto refuse_if = [](bool is_given, const char* option) {
    if (!is_given) return;
    throw usage_error{remedy_text(option) +
                      " says how to read a file, and load_rows takes C++ values: leave it out"};
  };
  refuse_if(!is_default_input(options.input), "input");
  refuse_if(options.packing.has_value(), "packing");
  refuse_if(!options.exported_table.empty(), "exported_table");
  refuse_if(static_cast<bool>(options.decoder), "decoder");
  if (options.create) {
    throw usage_error{
        "load_rows cannot make its table, since a C++ type does not settle a column's type, as a "
        "string may be a date: make the table first, and leave out " +
        remedy_text("create")};
  }
  if (request.table.empty()) throw usage_error{"the name of the table to load is empty"};
}

// A value with no text is left empty, which reads as NULL. So its line gets a field too many, and
// cannot be loaded again until someone has mended it.
std::string refused_as_csv(const refused_row& row, const std::vector<std::string>& columns) {
  std::string line;
  std::string lacking;
  for (std::size_t at = 0; at < row.fields.size(); ++at) {
    const refused_row::field& field = row.fields[at];
    if (at != 0) line += ',';
    if (field.text) format::append_csv(*field.text, line);
    if (!field.text && !field.is_null) lacking += (lacking.empty() ? "" : ", ") + columns[at];
  }
  if (!lacking.empty()) format::append_csv("no text for " + lacking, line.append(1, ','));
  return line + '\n';
}

load_buffer buffer_for(const value_encoding& encoding) {
  return {encoding.columns, encoding.fields};
}

/// A second handle on the caller's connection, which leaves that open when it ends.
struct borrowed_connection {
  explicit borrowed_connection(std::shared_ptr<engine> lent)
      : db(access::make<connection>(std::move(lent))) {}
  ~borrowed_connection() { access::state(db).reset(); }

  connection db;
};

}  // namespace

value_writer::value_writer(std::shared_ptr<value_channel> channel, std::string name)
    : channel_(std::move(channel)),
      name_(std::move(name)),
      buffer_(buffer_for(channel_->encoding())) {}

value_writer::value_writer(value_writer&& other) noexcept
    : channel_(std::move(other.channel_)),
      name_(std::move(other.name_)),
      buffer_(std::move(other.buffer_)),
      ends_(std::move(other.ends_)),
      handed_over_(other.handed_over_),
      is_writing_(std::exchange(other.is_writing_, false)),
      has_refusals_(other.has_refusals_) {}

value_writer& value_writer::operator=(value_writer&& other) noexcept {
  if (this != &other) {
    std::destroy_at(this);
    std::construct_at(this, std::move(other));
  }
  return *this;
}

// `hand_over()` fails the load if it cannot pass the rows on, so `finish()` will say so.
value_writer::~value_writer() {
  try {
    if (is_writing_) hand_over(true);
  } catch (...) {
  }
}

const std::shared_ptr<value_channel>& value_writer::channel() const {
  if (!channel_) throw usage_error{"the load or its writer has been moved from"};
  return channel_;
}

// The last row of a chunk usually fits in the room beyond its full size.
void value_writer::make_room() {
  buffer_.bytes().reserve(full_size + full_size / 8);
  ends_.reserve(most_rows);
}

void value_writer::begin() {
  make_room();
  channel()->begin_writing();
  is_writing_ = true;
}

void value_writer::flush() { is_writing_ ? hand_over(true) : channel()->check(); }

void value_writer::hand_over(bool pauses) {
  is_writing_ = false;
  try {
    value_chunk chunk{name_, handed_over_ + 1, std::exchange(has_refusals_, false)};
    handed_over_ += ends_.size();
    chunk.bytes.swap(buffer_.bytes());
    chunk.ends.swap(ends_);
    channel_->put(chunk, pauses);
    if (pauses) return;
    chunk.bytes.swap(buffer_.bytes());
    chunk.ends.swap(ends_);
    make_room();
  } catch (...) {
    channel_->abandon(std::current_exception());
    throw;
  }
  is_writing_ = true;
}

void value_writer::add_refused(const refused_row& row, const value_error& cause) {
  const value_encoding& encoding = channel_->encoding();
  std::string reason = cause.what();
  const auto misfit =
      std::ranges::find_if(row.fields, [](const auto& field) { return !field.misfit.empty(); });
  if (misfit != row.fields.end()) {
    const auto at = static_cast<std::size_t>(misfit - row.fields.begin());
    reason = "column " + quote_identifier(encoding.columns[at]) + ": " + misfit->misfit;
  }
  if (encoding.keeps_rejects) {
    buffer_.bytes() += refusal_note{reason, refused_as_csv(row, encoding.columns)}.encoded();
    has_refusals_ = true;
    return;
  }
  // The load fails here and now, so that the call that throws is the one with the bad value.
  const std::uint64_t number = handed_over_ + ends_.size() + 1;
  channel_->abandon(std::make_exception_ptr(record_error{
      name_ + ", row " + std::to_string(number) + ": " + reason, number, std::nullopt}));
  is_writing_ = false;
  channel_->check();
}

class value_load::running {
 public:
  running(connection* db, connector connect, load::value_request request)
      : connect_(std::move(connect)), request_(std::move(request)) {
    check_value_request(request_);
    std::shared_ptr<engine> lent = db != nullptr ? access::state(*db) : nullptr;
    if (db != nullptr && !lent) throw connection_error{"the connection is closed"};
    if (lent) lent->lend(channel);
    thread_ = std::make_unique<std::thread>(&running::run, this, std::move(lent));
  }
  running(const running&) = delete;
  running& operator=(const running&) = delete;
  ~running() {
    if (channel->process.is_inherited()) {
      leave_to_parent(channel);
      // The thread is the parent's, so the child can neither join it nor destroy its handle.
      static_cast<void>(thread_.release());
      return;
    }
    channel->give_back();
    thread_->join();
  }

  const std::shared_ptr<value_channel> channel = std::make_shared<value_channel>();
  /// It is valid once the channel's `close()` has returned.
  load_summary done;

 private:
  void run(std::shared_ptr<engine> lent) noexcept {
    channel->enter();
    std::exception_ptr failure;
    try {
      std::optional<borrowed_connection> borrowed;
      if (lent) borrowed.emplace(std::move(lent));
      done = load::load_values(borrowed ? &borrowed->db : nullptr, connect_, request_, *channel);
    } catch (...) {
      failure = std::current_exception();
    }
    channel->leave(std::move(failure));
  }

  connector connect_;
  load::value_request request_;
  std::unique_ptr<std::thread> thread_;
};

value_load::value_load(connection* db, const std::function<connection()>& connect,
                       std::string_view table, std::vector<std::string> columns,
                       std::span<const sent_type> types, const load_options& options)
    : running_(std::make_unique<running>(
          db, connect,
          load::value_request{
              std::string{table}, std::move(columns), {types.begin(), types.end()}, options})),
      own_(running_->channel, load::own_writer_name) {}

value_load::value_load(value_load&&) noexcept = default;
value_load& value_load::operator=(value_load&&) noexcept = default;

// The load ends first, so that its own writer does not wait to hand over rows for nothing.
value_load::~value_load() { running_.reset(); }

value_writer value_load::add_writer(std::string name) const {
  if (!running_) throw usage_error{"the load has been moved from"};
  const std::shared_ptr<value_channel>& channel = running_->channel;
  return {channel, name.empty() ? channel->next_writer_name() : std::move(name)};
}

load_summary value_load::finish() {
  own_.flush();
  running_->channel->close();
  return std::move(running_->done);
}

}  // namespace pgflume::detail
