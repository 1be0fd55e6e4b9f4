#include "refresh/table_fill.hpp"

#include "load/load_worker.hpp"

namespace pgflume::transfer {
namespace {

/// Appends or merges, in a table that the job may have emptied.
class fill_plan final : public load_plan {
 public:
  fill_plan(std::unique_ptr<load_plan> filling, late_building late)
      : filling_(std::move(filling)), late_(late) {}

  copy_route route(const load_target& target) const override { return filling_->route(target); }
  conflict_action on_conflict() const override { return filling_->on_conflict(); }
  bool may_rebuild_indexes() const override { return late_ != late_building::nothing; }
  bool may_lock_other_tables() const override { return late_ == late_building::indexes_and_keys; }

 private:
  std::unique_ptr<load_plan> filling_;
  late_building late_;
};

}  // namespace

load_summary fill_table(const fill_tools& tools, table_share share, const std::string& table,
                        const load_options& given, late_building late) {
  load_options options = given;
  options.truncate = options.create = options.dry_run = false;
  options.jobs = 1;
  fill_plan plan{choose_load_plan(options, tools.job), late};
  const std::unique_ptr<record_source> source = tools.reader.open(share, options);
  const std::vector<input_description> inputs = source->list_inputs(table, tools.job);
  reject_log rejects{options.rejects, tools.job};

  load_worker worker{tools.db};
  worker.begin(false);
  load_target target =
      worker.inspect(find_target(tools.db, table, false).name, plan, options, inputs);
  target.unshielded = tools.shield.defaults_of(target.name.id);
  read_ahead reader{*source, inputs, target, plan, false, tools.job};
  try {
    worker.load({options, plan, target, inputs, reader, rejects, tools.job, tools.check});
  } catch (...) {
    tools.reader.interrupt();
    throw;
  }
  worker.commit();
  const row_tally rows = worker.stored();
  return {.read = reader.records_read(),
          .loaded = rows.total(),
          .skipped = reader.records_read() - rows.total(),
          .inserted = rows.inserted,
          .updated = rows.updated,
          .unchanged = rows.unchanged};
}

}  // namespace pgflume::transfer
