#include "load/load_plan.hpp"

#include "client/together.hpp"

namespace pgflume::transfer {
namespace {

constexpr const char* to_allow_empty =
    ": to truncate the table all the same, give `allow_empty = true`";

bool may_show_rows(connection& db, const target_name& name) {
  try {
    return db.fetch_value<bool>("select exists (select from " + name.identity + ')');
  } catch (const server_error& cause) {
    if (cause.sqlstate() != "42501") throw;
    return true;
  }
}

class append_plan final : public load_plan {
 public:
  copy_route route(const load_target& target) const override {
    return target.computed.empty() ? copy_route::direct : copy_route::staged;
  }
  bool can_be_split() const override { return true; }
};

/// Skips or updates the rows whose keys are taken.
class merge_plan final : public load_plan {
 public:
  explicit merge_plan(conflict_action action) : action_(action) {}
  copy_route route(const load_target& /*target*/) const override { return copy_route::staged; }
  conflict_action on_conflict() const override { return action_; }

 private:
  conflict_action action_;
};

/// Empties the table, and fills it by another plan. It refuses what a failed producer may have
/// left.
class replace_plan final : public load_plan {
 public:
  replace_plan(std::unique_ptr<load_plan> filling, const load_options& options,
               detail::job_state& job)
      : filling_(std::move(filling)), options_(options), job_(job) {}

  copy_route route(const load_target& target) const override {
    const copy_route usual = filling_->route(target);
    return usual == copy_route::direct && target.can_freeze ? copy_route::frozen : usual;
  }
  conflict_action on_conflict() const override { return filling_->on_conflict(); }
  target_lock lock() const override { return target_lock::to_truncate; }
  bool may_rebuild_indexes() const override { return !options_.keep_indexes; }
  void prepare_table(connection& db, const load_target& target) const override;
  void check_input(const input_description& input, std::uint64_t records,
                   const input_ending& ending) override;
  void check_before_commit(std::uint64_t read, std::uint64_t rejected) const override;

 private:
  std::unique_ptr<load_plan> filling_;
  const load_options& options_;
  detail::job_state& job_;
  // The inputs that have no record, and no proof that they should have none.
  std::size_t empty_files_ = 0;
  std::string first_empty_;
};

void replace_plan::prepare_table(connection& db, const load_target& target) const {
  const child_rows children = options_.children;
  const target_name& name = target.name;
  const bool takes_all = name.kind == 'p' || children == child_rows::truncate;
  const query emptying = (takes_all ? "truncate " : "truncate only ") + name.identity;
  check_target(client::fetch_together(db, {emptying, target_check(name)})[1], name);
  // A dump of a table holds its children's rows, so those that stay would show twice.
  if (target.has_inheritance_children && children == child_rows::refuse &&
      may_show_rows(db, name)) {
    throw usage_error{"the tables that inherit from " + name.identity +
                      " would keep their rows, which it shows as its own: give `children = "
                      "truncate` to empty them too, or `children = keep`"};
  }
}

void replace_plan::check_input(const input_description& input, std::uint64_t records,
                               const input_ending& ending) {
  if (ending.is_proven_whole) return;
  if (input.is_stream && ending.is_mid_line) {
    throw value_error{
        "its last line has no end, as when the program before a pipe is cut off: if it is whole, "
        "end that line, or load it from a file"};
  }
  if (records > 0 || options_.allow_empty) return;
  if (input.is_stream) {
    throw value_error{
        std::string{"it is empty of records, as when the program before a pipe fails"} +
        to_allow_empty};
  }
  if (empty_files_++ == 0) first_empty_ = input.name;
}

void replace_plan::check_before_commit(std::uint64_t read, std::uint64_t rejected) const {
  if (options_.allow_empty) return;
  if (read > 0 && read == rejected) {
    throw value_error{std::string{"every record was rejected"} + to_allow_empty};
  }
  if (empty_files_ == 0) return;
  const std::string others = std::to_string(empty_files_ - 1);
  const std::string fact =
      first_empty_ + (empty_files_ == 1 ? " has" : " and " + others + " more have") + " no record";
  if (read == 0) throw value_error{fact + to_allow_empty};
  job_.warn(fact);
}

}  // namespace

std::unique_ptr<load_plan> choose_load_plan(const load_options& options, detail::job_state& job) {
  std::unique_ptr<load_plan> filling = std::make_unique<append_plan>();
  if (options.on_conflict != conflict_action::fail) {
    filling = std::make_unique<merge_plan>(options.on_conflict);
  }
  if (!options.truncate) return filling;
  return std::make_unique<replace_plan>(std::move(filling), options, job);
}

}  // namespace pgflume::transfer
