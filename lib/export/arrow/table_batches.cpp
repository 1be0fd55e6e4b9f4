#include "export/arrow/table_batches.hpp"

#include <optional>
#include <utility>

#include "export/arrow/cursor.hpp"

namespace pgflume::transfer {
namespace {

// The job's own plans then only describe the tables.
table_export_options as_plain_text(const connector& connect, const table_export_options& given) {
  table_export_options options = given;
  options.each = {
      .wire = wire_mode::text, .snapshot = given.each.snapshot, .monitor = given.each.monitor};
  check_request(connect, options);
  return options;
}

/// A batch may span pieces of one table.
class batch_writer final : public piece_writer {
 public:
  batch_writer(const table_batches& tables, const std::function<batch_outlet(std::size_t)>& open)
      : tables_(tables), open_(open) {}

  void begin_piece(std::size_t table) override {
    if (batch_ && table == table_) return;
    finish();
    table_ = table;
    batch_.emplace(plan().fields(), plan().batch_bytes());
    outlet_ = open_(table);
  }

  std::uint64_t read_piece(const export_plan& /*text_plan*/, connection& db, const query& piece,
                           const run_options& options) override {
    arrow_cursor cursor{plan(), db, piece, tables_.job(), options};
    while (cursor.fill(*batch_)) outlet_.write(take_batch(*batch_, tables_.job()));
    return cursor.rows();
  }

  void finish() override {
    if (!batch_) return;
    if (!batch_->empty()) outlet_.write(take_batch(*batch_, tables_.job()));
    std::exchange(outlet_, {}).finish();
    batch_.reset();
  }

  void write(std::string_view /*bytes*/) override { throw usage_error{"batches are not bytes"}; }

 private:
  const arrow_plan& plan() const { return tables_.plan(table_); }

  const table_batches& tables_;
  const std::function<batch_outlet(std::size_t)>& open_;
  std::size_t table_ = 0;
  std::optional<format::arrow::batch_builder> batch_;
  batch_outlet outlet_;
};

}  // namespace

table_batches::table_batches(connector connect, const std::vector<table_selection>& tables,
                             const table_export_options& reading, const arrow_options& options)
    : connect_(std::move(connect)),
      options_(as_plain_text(connect_, reading)),
      job_(reading.each.monitor),
      reading_((job_->begin(), connect_), tables, options_, *job_) {
  for (const table_source& source : reading_.sources()) {
    plans_.emplace_back(reading_.leader(), source.piece(0), options);
  }
  check_casts_apply(plans_, options);
}

void table_batches::run(const std::function<batch_outlet(std::size_t)>& open) {
  reading_.run([&] { return std::make_unique<batch_writer>(*this, open); });
}

}  // namespace pgflume::transfer
