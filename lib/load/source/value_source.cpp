// Plans how C++ values are to be encoded for their table, and turns the writers' chunks into
// batches of records. A record is a frame, whose fields are all binary or all text.
#include "load/source/value_source.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "base/encodings.hpp"
#include "client/copy_in/field_plans.hpp"
#include "files/scratch_file.hpp"
#include "load/plan/computed_columns.hpp"
#include "load/send/input_batch.hpp"
#include "load/source/row_frames.hpp"
#include "load/source/value_channel.hpp"
#include "load/target.hpp"

namespace pgflume::load {
namespace {

using detail::field_plan;
using detail::field_route;
using detail::refusal_note;
using detail::value_chunk;
using detail::value_encoding;

/// How the writers encode their rows, and what the load then finds in them.
struct frame_plan {
  bool encodes_as(const frame_plan& other) const {
    const auto is_same = [](field_plan one, field_plan two) {
      return one.route == two.route && one.type == two.type;
    };
    return layout.format == other.layout.format && layout.encoding == other.layout.encoding &&
           encoding.columns == other.encoding.columns &&
           std::ranges::equal(encoding.fields, other.encoding.fields, is_same);
  }

  value_encoding encoding;
  format::input_layout layout{};
  /// For each of the layout's columns, its field in a frame.
  std::vector<std::size_t> places{};
};

// A value for a computed column is only text for the expression, so it may be of any type.
client::table_description columns_of_values(const client::table_description& table,
                                            const value_request& request) {
  client::table_description given = client::with_columns(table, request.columns);
  for (const computed_column& each : match_computed(request.options.computed, table.columns)) {
    const format::table_column operand{
        .name = each.column, .has_binary_input = false, .is_computed = true};
    std::ranges::replace_if(
        given.columns, [&](const auto& column) { return column.name == each.column; }, operand);
  }
  return given;
}

void add_operands(frame_plan& plan, const std::vector<std::string>& operands) {
  const std::vector<std::string>& names = plan.encoding.columns;
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (std::ranges::count(operands, names[at]) == 0) continue;
    plan.layout.columns.push_back(format::operand_column(names[at]));
    plan.places.push_back(at);
  }
}

row_printer printer_of_values(const client::table_description& given,
                              const std::vector<field_plan>& fields, int server_version) {
  row_printer printer;
  for (std::size_t at = 0; at < fields.size(); ++at) {
    const bool is_text = fields[at].route == field_route::string;
    printer.columns.push_back(types::portable_printer(
        is_text ? types::type_tree{.scalar = detail::oids::text} : given.columns[at].tree,
        server_version));
  }
  return printer;
}

// Values travel in binary where they would for `copy_in`, unless an expression or a rejected row
// needs text that only the writers can give.
frame_plan plan_for_values(const value_request& request, const client::table_description& table,
                           const std::string& encoding, int server_version) {
  const load_options& options = request.options;
  const client::table_description given = columns_of_values(table, request);
  const bool has_rejects = keeps_rejects(options);
  frame_plan plan{
      {client::names_of(given.columns), client::plan_values(given, request.types), has_rejects}};
  format::input_layout& layout = plan.layout;
  layout.encoding = encoding;
  for (std::size_t at = 0; at < given.columns.size(); ++at) {
    format::append_csv(given.columns[at].name, layout.raw_header.append(at == 0 ? "" : ","));
    if (given.columns[at].is_computed) continue;
    layout.columns.push_back(given.columns[at]);
    plan.places.push_back(at);
  }
  layout.raw_header += '\n';
  add_operands(plan, operands_of(options.computed));

  row_printer printer = printer_of_values(given, plan.encoding.fields, server_version);
  const bool can_print =
      is_ascii_safe(encoding) && std::ranges::all_of(printer.columns, &types::printer::is_possible);
  // A sync needs a rejected row's key, which is lost if the writer refuses a number as too large
  // for its column. In text, the server refuses it.
  const bool could_lose_key =
      has_rejects && options.delete_missing &&
      std::ranges::count(plan.encoding.fields, field_route::resized, &field_plan::route) != 0;
  const bool is_binary =
      options.wire == wire_mode::automatic && (can_print || !has_rejects) && !could_lose_key &&
      plan.encoding.fields.front().route != field_route::escaped &&
      layout.loaded_count() == layout.columns.size() &&
      std::ranges::all_of(table.columns, &format::table_column::has_binary_input);
  layout.format = is_binary ? file_format::binary : file_format::text;
  if (!is_binary) {
    client::check_text_can_be_escaped(encoding);
    printer = {};
    // The load escapes the text as it sends it.
    for (field_plan& field : plan.encoding.fields) field.route = field_route::string;
  }
  layout.print_row = [printer = std::move(printer)](std::string_view row) {
    const std::optional<refusal_note> note = refusal_note::in(row);
    return note ? std::string{note->line} : printer(row);
  };
  return plan;
}

/// Keeps chunks in a temporary file, and then gives them back in order.
class chunk_spool {
 public:
  void add(const value_chunk& chunk) {
    const header sizes{chunk.first_row, chunk.writer.size(), chunk.ends.size(),
                       chunk.has_refusals ? 1U : 0U};
    file_.write(bytes_of(std::span{sizes}));
    file_.write(chunk.writer);
    file_.write(bytes_of(std::span{chunk.ends}));
    file_.write(chunk.bytes);
    ++chunks_;
  }

  bool take(value_chunk& chunk) {
    if (taken_ == chunks_) return false;
    if (taken_++ == 0) file_.rewind();
    header sizes{};
    file_.read_exactly(room_of(std::span{sizes}));
    chunk.first_row = sizes[0];
    chunk.has_refusals = sizes[3] != 0;
    chunk.writer.resize(sizes[1]);
    file_.read_exactly(chunk.writer);
    chunk.ends.resize(sizes[2]);
    file_.read_exactly(room_of(std::span{chunk.ends}));
    chunk.bytes.clear();
    chunk.bytes.reserve(chunk.ends.back() + format::field_padding);
    chunk.bytes.resize(chunk.ends.back());
    file_.read_exactly(chunk.bytes);
    return true;
  }

 private:
  using header = std::array<std::uint64_t, 4>;

  static std::string_view bytes_of(auto numbers) {
    return {reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()};
  }
  static std::span<char> room_of(auto numbers) {
    return {reinterpret_cast<char*>(numbers.data()), numbers.size_bytes()};
  }

  files::scratch_file file_;
  std::uint64_t chunks_ = 0;
  std::uint64_t taken_ = 0;
};

/// Makes a batch of each chunk, and hands it to the load.
class chunk_deliverer {
 public:
  chunk_deliverer(frame_plan plan, const load_target& target, record_receiver& out)
      : plan_(std::move(plan)), target_(target), out_(out) {
    for (const constant_column& each : target.constants)
      plan_.layout.columns.push_back(each.column);
    out.start(plan_.layout);
  }

  /// The chunk's bytes become the batch's, and it gets the batch's old memory in return.
  void deliver(value_chunk& chunk) {
    out_.switch_to(input_of(chunk.writer));
    format::record_batch& batch = out_.batch();
    batch.frames.swap(chunk.bytes);
    batch.frames.append(format::field_padding, '\0');
    // The spare room of a short chunk would count against the records that a load may hold.
    if (batch.frames.size() < batch.frames.capacity() / 4) batch.frames.shrink_to_fit();
    batch.storage.clear();
    batch.fields.clear();
    batch.width = plan_.places.size();
    list_records(batch, chunk);
    batch.is_framed = plan_.layout.format == file_format::binary && target_.constants.empty();
    if (!batch.is_framed) list_fields(batch);
    add_constants(batch, target_, plan_.layout.format);
    out_.deliver();
  }

 private:
  // Only the latest writers are remembered, since a program may make any number of them.
  const std::shared_ptr<const open_input>& input_of(const std::string& writer) {
    constexpr std::size_t most_writers = 256;
    if (inputs_.size() > most_writers) inputs_.clear();
    std::shared_ptr<const open_input>& input = inputs_[writer];
    if (!input) input = std::make_shared<open_input>(writer, plan_.layout, target_.settings);
    return input;
  }

  static void list_records(format::record_batch& batch, const value_chunk& chunk) {
    batch.faults.clear();
    batch.records.resize(chunk.ends.size());
    const char* const bytes = batch.frames.data();
    for (std::size_t at = 0, start = 0; at < chunk.ends.size(); start = chunk.ends[at++])
      batch.records[at] = {chunk.first_row + at, {bytes + start, chunk.ends[at] - start}};
    for (std::size_t at = 0; chunk.has_refusals && at < batch.records.size(); ++at) {
      if (const std::optional<refusal_note> note = refusal_note::in(batch.records[at].raw))
        batch.faults.push_back({at, std::string{note->reason}});
    }
  }

  void list_fields(format::record_batch& batch) {
    batch.fields.resize(batch.records.size() * batch.width);
    format::input_field* next = batch.fields.data();
    for (const format::input_record& record : batch.records) {
      if (refusal_note::is_one(record.raw)) {
        std::ranges::fill(row_, format::input_field{.data = "", .is_null = true});
      } else {
        split_frame(record.raw, row_);
      }
      for (const std::size_t place : plan_.places) *next++ = row_[place];
    }
  }

  frame_plan plan_;
  const load_target& target_;
  record_receiver& out_;
  std::vector<format::input_field> row_{plan_.encoding.fields.size()};
  std::map<std::string, std::shared_ptr<const open_input>> inputs_;
};

class values_source final : public table_set_source {
 public:
  values_source(const value_request& request, value_channel& channel, detail::job_state& job)
      : request_(request), channel_(channel), job_(job) {
    tables_.emplace_back();
    channel.watch(&job);
  }
  ~values_source() override { channel_.watch(nullptr); }

  bool can_make_tables() const noexcept override { return false; }

  // TRUNCATE keeps every reader out of the table, and the program may need to read it to make its
  // rows. The server would see no deadlock in that. So all the rows come before the lock.
  void before_locks(target_session& leader, oid table) override {
    if (!request_.options.truncate) return;
    leader.begin();
    const client::table_description found =
        client::read_columns(leader.run({client::columns_lookup(table)})[0], false);
    const std::string encoding{leader.db().reported_setting("client_encoding").value_or("")};
    // The server's version bears only on how rows are printed, which `read()` settles.
    early_plan_ = plan_for_values(request_, found, encoding, 0);
    chunk_spool& spool = spool_.emplace();
    channel_.open(early_plan_->encoding);
    for (value_chunk chunk; take(chunk, [this] { job_.check(); }); job_.check()) spool.add(chunk);
    // The link may have been lost in that time, and the rollback that comes next would hide why.
    leader.run({query{"select"}});
  }

  std::unique_ptr<record_source> open(table_share /*share*/,
                                      const load_options& /*options*/) override {
    return std::make_unique<reader>(*this);
  }

 private:
  class reader final : public record_source {
   public:
    explicit reader(values_source& owner) : owner_(owner) {}

    // The input counts as a stream, since its writers may hold locks that the load must not wait
    // for.
    std::vector<input_description> list_inputs(const std::string& /*table*/,
                                               detail::job_state& /*job*/) override {
      return {{.name = own_writer_name, .is_stream = true}};
    }

    input_ending read(std::size_t /*index*/, const load_target& target, record_receiver& out,
                      detail::job_state& /*job*/) override {
      owner_.read(target, out);
      return {.cause_of_emptiness = "a query or a filter is wrong"};
    }

   private:
    values_source& owner_;
  };

  bool take(value_chunk& chunk, const std::function<void()>& while_idle) {
    if (!channel_.take(chunk, while_idle)) return false;
    job_.add({.bytes = chunk.bytes.size()});
    return true;
  }

  // The channel is told of a refusal here, before the load puts its input's name in front.
  frame_plan plan_for(const load_target& target) try {
    frame_plan plan =
        plan_for_values(request_, target, target.client_encoding, target.settings.server_version);
    if (early_plan_ && !early_plan_->encodes_as(plan)) {
      throw type_error{"the columns of " + target.identity +
                       " were altered while the rows were written"};
    }
    if (!early_plan_) channel_.open(plan.encoding);
    return plan;
  } catch (const error&) {
    channel_.fail(std::current_exception());
    throw;
  }

  void read(const load_target& target, record_receiver& out) {
    chunk_deliverer batches{plan_for(target), target, out};
    const std::function<void()> while_idle = [&out] { out.check(); };
    for (value_chunk chunk; spool_ ? spool_->take(chunk) : take(chunk, while_idle);)
      batches.deliver(chunk);
    spool_.reset();
  }

  const value_request& request_;
  value_channel& channel_;
  detail::job_state& job_;
  /// A load that truncates has these two.
  std::optional<frame_plan> early_plan_;
  std::optional<chunk_spool> spool_;
};

}  // namespace

std::unique_ptr<table_set_source> values_as_table(const value_request& request,
                                                  value_channel& channel, detail::job_state& job) {
  return std::make_unique<values_source>(request, channel, job);
}

}  // namespace pgflume::load
