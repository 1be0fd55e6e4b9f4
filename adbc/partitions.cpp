// Splits a statement into partitions that other processes read, and reads one or all of them.
#include "partitions.hpp"

#include <span>

#include <pgflume/arrow.hpp>
#include <pgflume/sql_tokens.hpp>
#include <pgflume/transaction.hpp>

#include "descriptor.hpp"
#include "result_set.hpp"
#include "session_settings.hpp"

namespace pgflume::adbc {
namespace {

// A session whose transaction keeps one snapshot would read the rows of that moment.
constexpr const char* shared_snapshot_sql = R"(
select case when pg_catalog.current_setting('transaction_isolation')
  in ('repeatable read', 'serializable') then pg_catalog.pg_export_snapshot() else '' end)";

/// The NAME of `table NAME` or `select * from NAME`, or nothing for any other statement.
std::string whole_table_of(std::string_view sql) {
  const std::vector<sql_token> tokens = sql_tokens(sql);
  std::span<const sql_token> rest{tokens};
  const auto takes = [&](std::string_view wanted) {
    if (rest.empty()) return false;
    const sql_token& next = rest.front();
    if (next.kind == sql_token_kind::word ? next.name != wanted : next.text != wanted) return false;
    rest = rest.subspan(1);
    return true;
  };
  if (!takes("table") && !(takes("select") && takes("*") && takes("from"))) return {};
  std::string table;
  do {
    if (rest.empty() || rest.front().name.empty()) return {};
    table.append(table.empty() ? "" : ".").append(rest.front().text);
    rest = rest.subspan(1);
  } while (takes("."));
  takes(";");
  return rest.empty() ? table : "";
}

/// All that the partitions take from the session: their rows, its settings, and its snapshot if it
/// has one.
partition_descriptor plan_on_session(session& owner, const std::string& sql,
                                     std::vector<std::string> parameters,
                                     const partition_request& request) {
  const session::operation asking{owner};
  // Only an isolation level is a reason to leave a transaction open, which occupies a pooler.
  const bool has_level =
      owner.option(ADBC_CONNECTION_OPTION_ISOLATION_LEVEL) != ADBC_OPTION_ISOLATION_LEVEL_DEFAULT;
  connection& db = has_level ? owner.db_for_statement() : owner.db();
  std::optional<transaction> own;
  if (db.state() == connection_state::idle) own.emplace(db);

  partition_descriptor planned{.rows = {.name = whole_table_of(sql),
                                        .where = request.where,
                                        .parameters = std::move(parameters),
                                        .split_by = request.split_by}};
  if (planned.rows.name.empty()) planned.rows.sql = sql;
  planned.settings = settings_for(db, planned.rows, request.settings);
  asking.check();
  if (!own) planned.snapshot = db.fetch_value<std::string>(shared_snapshot_sql);
  return planned;
}

table_export_options reading_options(const partition_descriptor& partition,
                                     job_monitor* job = nullptr) {
  return {.each = {.snapshot = partition.snapshot, .monitor = job},
          .part = partition.part,
          .enable_row_security = true,
          .on_begin = [settings = partition.settings](connection& db) { adopt(db, settings); }};
}

table_selection without_rows(table_selection rows) {
  rows.where = rows.where.empty() ? "false" : "false and (" + rows.where + "\n)";
  return rows;
}

}  // namespace

partitioned_read::partitioned_read(session& owner, const std::string& sql,
                                   std::vector<std::string> parameters,
                                   const partition_request& request, const arrow_options& options) {
  partition_descriptor each = plan_on_session(owner, sql, std::move(parameters), request);
  each.casts = options.casts;
  const auto job = std::make_shared<job_monitor>();
  const session::operation locking{owner, job};
  holder_.emplace(db_.emplace(owner.connect()()), std::vector{each.rows},
                  reading_options(each, job.get()));
  each.snapshot = holder_->id();

  // Each reader would find the same faults, but only after the job has started.
  held_stream trial{arrow_table_stream(owner.connect(), without_rows(each.rows),
                                       reading_options(each, job.get()), options)};
  schema_ = schema_of(trial);

  each.part.count = each.rows.sql.empty() || !request.split_by.empty() ? request.count : 1;
  for (; each.part.number <= each.part.count; ++each.part.number)
    descriptors_.push_back(print_descriptor(each));
}

AdbcPartitions partitioned_read::descriptors() const {
  struct owned_descriptors {
    std::vector<std::string> bytes;
    std::vector<const std::uint8_t*> starts{};
    std::vector<std::size_t> sizes{};
  };
  auto own = std::make_unique<owned_descriptors>(owned_descriptors{descriptors_});
  for (const std::string& each : own->bytes) {
    own->starts.push_back(reinterpret_cast<const std::uint8_t*>(each.data()));
    own->sizes.push_back(each.size());
  }
  return {own->bytes.size(), own->starts.data(), own->sizes.data(), own.release(),
          [](AdbcPartitions* released) {
            delete static_cast<owned_descriptors*>(released->private_data);
            released->release = nullptr;
          }};
}

ArrowArrayStream read_partition(const std::shared_ptr<session>& owner,
                                std::string_view descriptor) {
  const partition_descriptor given = parse_descriptor(descriptor);
  return read_table(owner, given.rows, reading_options(given),
                    {.casts = given.casts, .common_types = true});
}

ArrowArrayStream read_table(const std::shared_ptr<session>& owner, const table_selection& rows,
                            table_export_options reading, const arrow_options& options) {
  const auto job = std::make_shared<job_monitor>();
  reading.each.monitor = job.get();
  const session::operation starting{*owner, job};
  held_stream batches{arrow_table_stream(owner->connect(), rows, reading, options)};
  return result_set::as_stream(std::make_shared<result_set>(owner, job, std::move(batches)));
}

}  // namespace pgflume::adbc
