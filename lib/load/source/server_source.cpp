// Offers another server's tables to a load, all under one snapshot.
#include "load/source/server_source.hpp"

#include <utility>

#include "base/remedy_text.hpp"
#include "catalog/locked_tables.hpp"
#include "export/large_objects.hpp"
#include "export/source_triggers.hpp"
#include "export/text/plan.hpp"
#include "files/checksum.hpp"

namespace pgflume::load {
namespace {

constexpr std::uint64_t usual_page_size = 8192;

constexpr const char* session_sql =
    "select pg_catalog.current_database()::pg_catalog.text, pg_catalog.pg_backend_pid(), ";

/// A further connection to the source, under its snapshot.
struct joined_reader final : share_reader {
  joined_reader(connection&& made, const server_source& of, detail::job_state& job)
      : db(std::move(made)), source(of), cancellable(job, db) {}
  // Closing the connection ends its transaction too, and a stalled link cannot delay that.
  ~joined_reader() override { db.close(); }

  std::unique_ptr<record_source> open(table_share share, const load_options& options) override {
    return source.read_on(db, share, options);
  }
  void interrupt() noexcept override { db.cancel(); }

  connection db;
  const server_source& source;
  std::optional<transaction> reading;
  detail::job_state::cancel_scope cancellable;
};

table_export_options reading_options(const connector& connect, const refresh_options& given) {
  return {.each = {.wire = wire_mode::text,
                   .snapshot = given.snapshot,
                   .watch_locks = given.each.monitor != nullptr ? connect : connector{}},
          .jobs = given.each.jobs,
          .enable_row_security = given.enable_row_security};
}

const std::vector<table_selection>& checked(const table_choice& chosen) {
  if (chosen.tables.empty()) throw usage_error{"there is no table to read"};
  return chosen.tables;
}

}  // namespace

server_source::server_source(const connector& connect, const table_choice& chosen,
                             const refresh_options& options, detail::job_state& job)
    : connect_(connect),
      job_(job),
      options_(reading_options(connect, options)),
      reading_(connect, checked(chosen), exporter::text_format(options_.each), options_, job) {
  std::tie(identity_, process_id_, server_mark_) =
      reading_.leader().fetch_one<std::string, std::int32_t, double>(
          std::string{session_sql} + jobs::lock_watch::server_mark_sql);
  auto triggers = exporter::read_source_triggers(reading_);
  std::string choice;
  for (std::size_t at = 0; at < reading_.sources().size(); ++at) {
    const exporter::table_source& each = reading_.sources()[at];
    const table_selection& selection = each.selection();
    if (!selection.sql.empty() && options.table.empty())
      throw usage_error{"a query has no namesake: name the table to fill with " +
                        remedy_text("table", "NAME")};
    source_table& table = tables_.emplace_back(source_table{selection.name,
                                                            {},
                                                            selection.without_children,
                                                            each.pages() * usual_page_size,
                                                            each.pieces(),
                                                            std::move(triggers[at])});
    table.has_condition = !selection.where.empty();
    table.may_be_materialized_view = each.is_materialized_view();
    choice += each.identity();
    for (const std::string& column : selection.columns) choice += '\0' + column;
    const catalog::described_query& sample = reading_.samples().each[at];
    for (std::size_t place = 0; place < sample.columns.size(); ++place)
      table.columns.push_back({sample.columns[place].name(), 0, sample.type_names[place],
                               exporter::has_large_objects(reading_, at, place)});
  }
  // Only a checksum of the choice is kept, since others may read the journal and a condition may be
  // private.
  identity_ = "database " + identity_ + ' ' + std::to_string(files::extend_crc32(0, choice));
  if (options.each.jobs > 1) reading_.admit_workers();
}

std::unique_ptr<share_reader> server_source::add_reader(jobs::worker_group& group) {
  connection db = connect_();
  const jobs::worker_group::pending_worker cut_at_the_end{group, db};
  auto reader = std::make_unique<joined_reader>(std::move(db), *this, job_);
  if (!reading_.join(reader->db, reader->reading)) throw error{"the source's snapshot is gone"};
  return reader;
}

std::set<oid> server_source::tables_locked_in(connection& target) const {
  const bool is_same_server =
      target.fetch_value<double>(std::string{"select "} + jobs::lock_watch::server_mark_sql) ==
      server_mark_;
  return is_same_server ? catalog::relations_locked_by(target, process_id_) : std::set<oid>{};
}

}  // namespace pgflume::load
