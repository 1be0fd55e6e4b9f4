// Compares the tables of a source with the target's, and changes nothing.
#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "base/sql_text.hpp"
#include "catalog/result_types.hpp"
#include "catalog/sequences.hpp"
#include "catalog/session_settings.hpp"
#include "catalog/unique_keys.hpp"
#include "client/copy_in/table_columns.hpp"
#include "client/together.hpp"
#include "format/read/column_names.hpp"
#include "format/read/text_encoding.hpp"
#include "jobs/client_settings.hpp"
#include "load/preparation.hpp"
#include "load/source/server_source.hpp"
#include "load/table_load.hpp"
#include "load/verify/row_set.hpp"

namespace pgflume::load {
namespace {

// A row's text is the same on any server under these, whatever the widths of its columns' types.
constexpr const char* same_text_sql = R"(
select pg_catalog.set_config(name, value, true) from (values
  ('DateStyle', 'ISO'), ('IntervalStyle', 'postgres'), ('extra_float_digits', '3'),
  ('bytea_output', 'hex'), ('lc_monetary', 'C'), ('quote_all_identifiers', 'off'),
  ('TimeZone', $1), ('search_path', $2)) as wanted (name, value))";

std::set<std::string> numerics_without_scale(connection& db, const std::string& table) {
  namespace oids = detail::oids;
  std::set<std::string> names;
  const client::table_description described =
      client::read_columns(db.fetch(client::columns_lookup(table)), false);
  for (const client::table_column& each : described.columns) {
    const bool is_numeric = each.built_in_type == oids::numeric ||
                            oids::element_of(each.built_in_type) == oids::numeric;
    if (is_numeric && each.modifier < 0) names.insert(each.name);
  }
  return names;
}

/// Compares the source's tables with the target's, as of one moment.
class comparison {
 public:
  comparison(const connector& connect, table_set_source& source, const refresh_options& options,
             detail::job_state& job)
      : source_(source),
        options_(options),
        job_(job),
        watching_(options.each.monitor != nullptr ? connect : connector{}),
        db_(connect()) {
    // Rows that a policy hides are an error, not a difference.
    std::vector<query> opening{"set local row_security = off",
                               exporter::may_stand_idle_sql,
                               "set local jit = off",
                               "set local quote_all_identifiers = off",
                               jobs::turn_off_inherited_timeouts(),
                               locks_.introduction()};
    if (should_load_as_utf8(db_)) opening.emplace_back(use_utf8_locally);
    client::begin_with(db_, {isolation_level::repeatable_read}, std::move(opening), reading_);
    targets_.emplace(db_, source, options);
    connection& reading = server_ != nullptr ? server_->reading().leader() : db_;
    search_path_ =
        reading.fetch_value<std::string>("select pg_catalog.current_setting('search_path')");
  }
  // Hanging up ends the transaction, and a stalled link cannot delay that as it would a rollback.
  ~comparison() { db_.close(); }

  std::vector<table_comparison> run() {
    refuse_own_source();
    std::vector<table_comparison> found;
    for (std::size_t at = 0; at < source_.tables().size(); ++at) {
      job_.check();
      const table_name& name = table(at).name;
      // A load refreshes the view, and so does not give it the rows of a source that is stale.
      if (name.kind == 'm' && source_.tables()[at].may_be_materialized_view) {
        job_.note("view_not_compared", "passed over the materialized view " + name.identity);
        continue;
      }
      db_.execute("savepoint pgflume_verify");
      found.push_back(compare_table(at));
      if (server_ != nullptr) {
        exporter::table_job& reading = server_->reading();
        reading.check_after_reading(reading.leader(), reading.sources()[at], reading.plan(at));
        job_.add({.rows = found.back().source_rows});
      }
      db_.execute_script("rollback to pgflume_verify; release pgflume_verify");
      if (name.id != 0) check_sequences(name, found.back());
      for (const format::stored_column& each : source_.tables()[at].columns) {
        if (!each.has_large_objects) continue;
        append_item(found.back().difference,
                    "column " + quote_identifier(each.name) +
                        " refers to large objects, which are not compared",
                    "; ");
      }
    }
    return found;
  }

 private:
  const target_table& table(std::size_t at) const { return targets_.value()[at]; }

  void refuse_own_source() {
    const std::set<oid> being_read = source_.tables_locked_in(db_);
    const auto is_read = [&](oid id) { return being_read.contains(id); };
    for (std::size_t at = 0; at < source_.tables().size(); ++at) {
      const target_table& each = table(at);
      if (!is_read(each.name.id) &&
          (each.name.kind != 'p' || std::ranges::none_of(each.descendants, is_read)))
        continue;
      throw usage_error{"the source is the same database, so " + each.name.identity +
                        " would be its own source"};
    }
  }

  // The copy has the source's own types, so that no value is first rounded to fit the target.
  row_set rows_in_files(std::size_t at) {
    const source_table& from = source_.tables()[at];
    const std::string copy = "pg_temp.pgflume_verify";
    db_.execute(create_table_sql(db_, copy, from.columns));
    load_options reading{.decoder = options_.each.decoder};
    reading.input.encoding = options_.each.input.encoding;
    reading.input.max_record_size = options_.each.input.max_record_size;
    // A load takes references to large objects only from an expression.
    for (const format::stored_column& each : from.columns) {
      if (each.has_large_objects)
        reading.computed.push_back({each.name, quote_identifier(each.name)});
    }
    fill_new_table(db_, source_, at, copy, reading, job_);
    db_.execute({same_text_sql, "UTC", search_path_});
    row_set rows{db_, {.name = copy}};
    if (from.has_decimals) rows.trimmed = numerics_without_scale(db_, copy);
    return rows;
  }

  row_set rows_on_server(std::size_t at) {
    exporter::table_job& reading = server_->reading();
    const table_selection& selection = reading.sources()[at].selection();
    // The user's SQL must choose the rows that it chose for the copy.
    const bool has_sql = !selection.where.empty() || !selection.sql.empty();
    const query settings{same_text_sql, has_sql ? reading.settings().time_zone : "UTC",
                         search_path_};
    db_.execute(settings);
    reading.leader().execute(settings);
    return {reading.leader(), selection, reading.sources()[at].whole()};
  }

  table_comparison compare_table(std::size_t at) {
    table_comparison found{table(at).name.identity};
    row_set ours = rows_of(at);
    found.difference = find_columns(at, ours.columns);
    row_set theirs = server_ != nullptr ? rows_on_server(at) : rows_in_files(at);
    if (!found.difference.empty()) {
      found.source_rows = static_cast<std::uint64_t>(theirs.db.fetch_value<std::int64_t>(
          exporter::select_list("pg_catalog.count(*)", theirs.selection, theirs.scope)));
      return found;
    }
    for (const format::stored_column& each : source_.tables()[at].columns)
      theirs.columns.push_back(each.name);
    for (std::size_t column = 0; column < ours.columns.size(); ++column) {
      if (theirs.trimmed.contains(theirs.columns[column]))
        ours.trimmed.insert(ours.columns[column]);
    }
    settle_encodings(theirs, ours);
    compare_rows(theirs, ours, found);
    if (found.difference.empty()) return found;

    const std::vector<std::size_t> key = choose_key(table(at).name.id, ours.columns);
    for (const std::size_t column : key) found.key_columns.push_back(ours.columns[column]);
    found.differing_rows = find_differing_rows(
        theirs, ours, key, std::max(found.source_rows, found.target_rows.value_or(0)), job_);
    return found;
  }

  // The rows of a partition or a child that is compared too count only there.
  row_set rows_of(std::size_t at) {
    const table_name& name = table(at).name;
    std::string ceded;
    for (const oid below : table(at).descendants) {
      if (targets_.value().position_of(below).value_or(at) != at)
        append_item(ceded, std::to_string(below));
    }
    return {db_,
            {.name = name.identity},
            {ceded.empty() ? "" : "tableoid <> all ('{" + ceded + "}')",
             source_.tables()[at].without_children && name.kind != 'p'}};
  }

  // Finds the column that a load would fill from each of the source's. Says what prevents that.
  std::string find_columns(std::size_t at, std::vector<std::string>& columns) {
    const table_name& name = table(at).name;
    if (name.id == 0) return "the target has no such table";
    if (!table(at).is_populated) return "the materialized view has not been populated";
    format::opened_input input;
    input.client_encoding = catalog::encoding_of(db_);
    const column_list described = catalog::describe_result(db_, "table " + name.identity);
    for (const column& each : described) input.table.push_back({each.name()});
    const format::column_names names{input};
    for (const format::stored_column& each : source_.tables()[at].columns) {
      const format::table_column* const match = names.column_of(each.name, input.client_encoding);
      if (match == nullptr) return "column \"" + each.name + "\" does not exist";
      columns.push_back(match->name);
    }
    return {};
  }

  // A SQL_ASCII database does not say what its bytes mean, so they mean what a load takes them for.
  void settle_encodings(row_set& theirs, row_set& ours) const {
    theirs.encoding = catalog::encoding_of(theirs.db);
    ours.encoding = catalog::encoding_of(ours.db);
    const std::string& given = options_.each.input.encoding;
    if (theirs.encoding == "SQL_ASCII")
      theirs.encoding = given.empty() ? ours.encoding : format::canonical_encoding(given);
    if (ours.encoding == "SQL_ASCII") ours.encoding = theirs.encoding;
  }

  // Gives the positions of a unique key's columns, or of all columns if no key is among them.
  std::vector<std::size_t> choose_key(oid id, const std::vector<std::string>& columns) {
    for (const std::vector<std::string>& key : catalog::read_row_keys(db_, id)) {
      std::vector<std::size_t> positions;
      positions.reserve(key.size());
      for (const std::string& name : key)
        positions.push_back(
            static_cast<std::size_t>(std::ranges::find(columns, name) - columns.begin()));
      if (std::ranges::max(positions) < columns.size()) return positions;
    }
    std::vector<std::size_t> all(columns.size());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }

  // A sequence that stands where the source's does has been copied faithfully, behind or not.
  void check_sequences(const table_name& name, table_comparison& found) {
    std::vector<std::string> unread;
    for (const files::sequence_position& behind :
         catalog::read_sequences_behind(db_, name.id, name.identity, unread)) {
      const auto is_original = [&](const files::sequence_position& theirs) {
        return (theirs.name == behind.name || theirs.column == behind.column) &&
               theirs.last_value == behind.last_value && theirs.is_called == behind.is_called;
      };
      if (server_ != nullptr && !std::exchange(has_sequences_, true)) server_->read_sequences({});
      if (std::ranges::any_of(source_.sequences(), is_original)) continue;
      append_item(found.difference,
                  "the sequence " + behind.name + " is behind the rows of column " +
                      quote_identifier(behind.column),
                  "; ");
    }
    for (const std::string& sequence : unread)
      job_.note("sequence_not_compared",
                "passed over the sequence " + sequence + ", which this role cannot read");
  }

  table_set_source& source_;
  server_source* server_ = dynamic_cast<server_source*>(&source_);
  const refresh_options& options_;
  detail::job_state& job_;
  /// A server's sequences are read only once one of the target's is found behind its rows.
  bool has_sequences_ = false;
  std::string search_path_;
  connector watching_;
  connection db_;
  detail::job_state::cancel_scope cancellable_{job_, db_};
  jobs::lock_watch locks_{watching_, job_};
  std::optional<transaction> reading_;
  std::optional<target_tables> targets_;
};

}  // namespace
}  // namespace pgflume::load

namespace pgflume {

std::vector<table_comparison> verify_directory(const connector& target,
                                               const std::filesystem::path& directory,
                                               const refresh_options& options) {
  const detail::job_handle job{options.each.monitor, options.each.timeout};
  return job.run([&] {
    job->begin();
    const auto from = load::open_directory(directory, options.table, options, *job);
    return load::comparison{target, *from, options, *job}.run();
  });
}

std::vector<table_comparison> verify_tables(const connector& source, const table_choice& tables,
                                            const connector& target,
                                            const refresh_options& options) {
  refresh_options alone = options;
  alone.each.jobs = 1;
  const detail::job_handle job{options.each.monitor, options.each.timeout};
  return job.run([&] {
    job->begin();
    load::server_source from{source, tables, alone, *job};
    return load::comparison{target, from, alone, *job}.run();
  });
}

}  // namespace pgflume
