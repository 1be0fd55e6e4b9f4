// Reads a share of another server's table as batches of records. After its type and its length,
// the server's DataRow message is already a row of binary COPY, so a record is those bytes.
#include <algorithm>
#include <utility>

#include "base/encodings.hpp"
#include "base/remedy_text.hpp"
#include "export/query_reader.hpp"
#include "export/selection_sql.hpp"
#include "export/text/plan.hpp"
#include "format/read/column_names.hpp"
#include "format/read/new_columns.hpp"
#include "format/read/text_encoding.hpp"
#include "format/spelling/normalizer.hpp"
#include "load/plan/computed_columns.hpp"
#include "load/source/row_frames.hpp"
#include "load/source/server_source.hpp"
#include "load/target.hpp"
#include "types/containers/printer.hpp"

namespace pgflume::load {
namespace {

/// Gathers the server's messages into batches, and hands each to the load when it is full.
class batch_filler final : public exporter::row_consumer {
 public:
  batch_filler(const format::input_layout& layout, const format::column_binding& binding,
               format::normalizer& checks, bool may_be_invalid, record_receiver& out,
               detail::job_state& job)
      : layout_(layout),
        binding_(binding),
        checks_(checks),
        may_be_invalid_(may_be_invalid),
        out_(out),
        job_(job) {}

  void take(exporter::row_batch& rows) override {
    constexpr std::size_t framing = 5;
    format::record_batch& batch = out_.batch();
    if (used_ == 0) start(batch, detail::message_size(rows.messages.data()));
    std::vector<char>& block = batch.storage.front();
    const std::size_t end =
        used_ + rows.messages.copy(&block[used_], block.size() - format::field_padding - used_);
    while (!rows.messages.empty()) {
      const std::size_t size = detail::message_size(rows.messages.data());
      if (size > end - used_) break;
      batch.records.push_back({++row_count_, {&block[used_ + framing], size - framing}});
      used_ += size;
      rows.messages.remove_prefix(size);
      ++rows.first_row;
    }
    is_full_ = !rows.messages.empty();
  }

  void pass_on() override {
    if (std::exchange(is_full_, false)) finish();
  }

  void finish() override {
    if (used_ == 0) return;
    format::record_batch& batch = out_.batch();
    batch.fields.resize(batch.records.size() * batch.width);
    for (std::size_t at = 0; at < batch.records.size(); ++at) split(batch, at);
    checks_.normalize(batch);
    job_.add({.bytes = std::exchange(used_, 0)});
    out_.deliver();
  }

  std::uint64_t row_count() const noexcept { return row_count_; }

 private:
  void start(format::record_batch& batch, std::size_t first_size) const {
    batch.records.clear();
    batch.faults.clear();
    batch.width = binding_.fields.size();
    batch.is_framed = takes_all_in_order_ && layout_.format == file_format::binary;
    batch.storage.resize(1);
    format::resize_buffer(batch.storage.front(),
                          std::max(format::usual_block_size, first_size) + format::field_padding);
  }

  void split(format::record_batch& batch, std::size_t index) {
    const std::span fields{batch.fields.data() + index * batch.width, batch.width};
    split_frame(batch.records[index].raw, takes_all_in_order_ ? fields : std::span{row_});
    for (std::size_t at = 0; !takes_all_in_order_ && at < fields.size(); ++at)
      fields[at] = row_[binding_.fields[at]];
    for (std::size_t at = 0; may_be_invalid_ && at < fields.size(); ++at) {
      const message_text fault = format::text_fault(fields[at].bytes(), layout_.encoding);
      if (fault.empty()) continue;
      batch.faults.push_back(
          {index, "column " + format::shown(layout_.columns[at].name) + ": " + fault});
      std::ranges::fill(fields, format::input_field{.data = "", .is_null = true});
    }
  }

  const format::input_layout& layout_;
  const format::column_binding& binding_;
  format::normalizer& checks_;
  bool may_be_invalid_;
  record_receiver& out_;
  detail::job_state& job_;
  bool takes_all_in_order_ = binding_.takes_all_in_order();
  std::vector<format::input_field> row_{binding_.file_width};
  /// The bytes of the batch's block that hold rows.
  std::size_t used_ = 0;
  bool is_full_ = false;
  std::uint64_t row_count_ = 0;
};

class server_rows final : public record_source {
 public:
  server_rows(connection& db, const exporter::table_job& reading, const source_table& table,
              table_share share, const load_options& options)
      : db_(db), reading_(reading), table_(table), share_(share), options_(options) {}

  std::vector<input_description> list_inputs(const std::string& /*table*/,
                                             detail::job_state& /*job*/) override {
    // The input counts as a stream, since its writer holds locks that the load must not wait for.
    return {{.name = name(),
             .is_stream = true,
             .settings = catalog::settings_by_name(reading_.settings())}};
  }

  input_ending read(std::size_t /*index*/, const load_target& target, record_receiver& out,
                    detail::job_state& job) override try {
    const format::note_handler note = [&](const format::reader_note& given) {
      if (share_.number == 0) job.note(given.code, name() + ": " + given.words);
    };
    const format::column_binding binding = bind(target, note);
    const format::input_layout layout = choose_layout(binding, target);
    format::normalizer checks{layout, options_.input, target.settings, note};
    out.start(layout);
    const bool may_be_invalid = has_no_encoding() && layout.encoding == "UTF8";
    batch_filler filler{layout, binding, checks, may_be_invalid, out, job};
    fetch(layout.format, filler);
    return {.is_proven_whole = filler.row_count() != 0 || may_be_empty(),
            .cause_of_emptiness = "a condition or a row security policy hides every row"};
  } catch (const server_error& cause) {
    // The load would take a server's error for its target's.
    if (cause.sqlstate() == "57014") throw;
    source_.explain_rename(cause);
    throw error{"the source failed to read " + table_.name + ": " + message_of(cause)};
  } catch (const connection_error& cause) {
    throw connection_error{"the connection to the source failed: " + message_of(cause)};
  }

 private:
  // Each share numbers its rows from 1.
  std::string name() const {
    std::string whole = "the source's " + table_.name;
    if (share_.count == 1) return whole;
    return whole + ", share " + std::to_string(share_.number + 1) + " of " +
           std::to_string(share_.count);
  }

  // Such a database does not say what its bytes mean, so they are read as a file's would be.
  bool has_no_encoding() const { return reading_.settings().client_encoding == "SQL_ASCII"; }

  std::string encoding(const load_target& target) const {
    const std::string& given = options_.input.encoding;
    if (has_no_encoding())
      return given.empty() ? target.client_encoding : format::canonical_encoding(given);
    if (given.empty()) return reading_.settings().client_encoding;
    throw usage_error{remedy_text("input.encoding") +
                      " is only for a source whose database is SQL_ASCII"};
  }

  format::column_binding bind(const load_target& target, const format::note_handler& note) const {
    format::opened_input input;
    input.options = options_.input;
    input.purpose = {.computed = names_of(target.computed),
                     .operands = operands_of(options_.computed)};
    input.table = format::as_read(target.columns, input.purpose);
    input.client_encoding = target.client_encoding;
    input.encoding = encoding(target);
    input.note = note;
    return format::column_names{input}.bind_recorded(table_.columns, input.encoding);
  }

  // Whether the target reads the binary form of its type as the source means that of its own.
  bool agree_in_binary(oid ours, oid theirs, const load_target& target) const {
    const client::catalog_type& sent = types_.base_of(ours);
    const client::catalog_type& taken = target.catalog.base_of(theirs);
    const bool is_built_in = std::min(sent.id, taken.id) < detail::oids::first_user_oid;
    if (!sent.can_send || !taken.can_receive ||
        (is_built_in ? sent.id != taken.id : sent.shape != taken.shape))
      return false;
    // An extension may change its binary form, so only those that the client knows count.
    if (!is_built_in && sent.shape == client::catalog_type::kind::scalar)
      return sent.row == taken.row && sent.row != &types::row_of(0);
    // The extremes of an interval stand for the infinities from 17 on.
    if (sent.id == detail::oids::interval)
      return (sample_.settings.server_version >= 170000) ==
             (target.settings.server_version >= 170000);
    // The server refuses its own binary form of an empty tsquery or int2vector.
    if (constexpr oid tsquery = 3615; sent.id == tsquery) return false;
    const types::family family = sent.row->forms.kind;
    return family != types::family::object_name && family != types::family::vector &&
           std::ranges::equal(sent.parts, taken.parts, [&](const auto& one, const auto& other) {
             return agree_in_binary(one.type, other.type, target);
           });
  }

  bool agree_in_binary(const format::column_binding& binding, const load_target& target) const {
    for (std::size_t at = 0; at < binding.fields.size(); ++at) {
      const format::table_column& taken = binding.columns[at];
      const std::string& name = sample_.type_names[binding.fields[at]];
      const bool is_namesake = taken.type < detail::oids::first_user_oid ||
                               name == taken.type_name || name == taken.base_type_name;
      if (taken.is_operand || !is_namesake ||
          !agree_in_binary(sample_.columns[binding.fields[at]].type_oid(), taken.type, target))
        return false;
    }
    return target.takes_binary;
  }

  // Rows travel in binary if the target agrees, and if a rejected one can still be saved as text.
  format::input_layout choose_layout(const format::column_binding& binding,
                                     const load_target& target) const {
    format::input_layout layout{
        .columns = binding.columns, .encoding = encoding(target), .is_export_part = true};
    format::match_source_columns(layout, table_.columns, options_.input, target.columns);
    row_printer printer;
    for (const column& each : sample_.columns) {
      format::append_csv(each.name(), layout.raw_header.append(printer.columns.empty() ? "" : ","));
      printer.columns.push_back(types::portable_printer(types_.tree_of(each.type_oid()),
                                                        sample_.settings.server_version));
    }
    layout.raw_header += '\n';
    const bool can_print = is_ascii_safe(layout.encoding) &&
                           std::ranges::all_of(printer.columns, &types::printer::is_possible);
    const bool is_binary =
        options_.wire == wire_mode::automatic && (can_print || !keeps_rejects(options_)) &&
        layout.encoding == sample_.settings.client_encoding && agree_in_binary(binding, target);
    layout.format = is_binary ? file_format::binary : file_format::text;
    layout.print_row = is_binary ? std::move(printer) : row_printer{};
    return layout;
  }

  void fetch(file_format format, batch_filler& filler) const {
    // The load counts the rows itself, as they reach the target.
    detail::job_state unwatched;
    jobs::work_meter meter{unwatched};
    const export_options options{.output = {.format = format}, .wire = wire_mode::text};
    const exporter::text_plan plan{db_, sample_, types_, options, unwatched, nullptr};
    const auto run = [&](const query& statement) {
      exporter::read_query(db_, statement, plan, filler, meter);
    };
    if (share_.count == 1) {
      run(exporter::select_from(source_.selection(), source_.whole()));
    } else {
      exporter::prefer_range_scans(db_);
      const std::size_t pieces = source_.pieces();
      for (std::size_t at = share_.first_of(pieces); at < share_.end_of(pieces); ++at)
        run(source_.piece(at));
      exporter::stop_preferring_range_scans(db_);
    }
    reading_.check_after_reading(db_, source_, plan);
    filler.finish();
  }

  // A query, a view or a policy that gives no row may be a mistake, and so may a condition that
  // would have every row deleted. One share of such a table may be empty if another is not.
  bool may_be_empty() const {
    if (!source_.may_hide_rows() && !(table_.has_condition && options_.delete_missing)) return true;
    return share_.count > 1 &&
           db_.fetch_value<bool>(exporter::select_list("pg_catalog.count(*) > 0",
                                                       source_.selection(), source_.whole()));
  }

  connection& db_;
  const exporter::table_job& reading_;
  const source_table& table_;
  table_share share_;
  const load_options& options_;
  const exporter::table_source& source_ = reading_.sources()[share_.table];
  const catalog::described_query& sample_ = reading_.samples().each[share_.table];
  const client::type_catalog& types_ = reading_.samples().types;
};

}  // namespace

std::unique_ptr<record_source> server_source::read_on(connection& db, table_share share,
                                                      const load_options& options) const {
  return std::make_unique<server_rows>(db, reading_, tables_[share.table], share, options);
}

}  // namespace pgflume::load
