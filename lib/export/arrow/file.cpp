#include <exception>
#include <mutex>

#include "export/arrow/consumer.hpp"
#include "export/arrow/tail_keeper.hpp"

namespace pgflume::transfer {
namespace {

/// The caller's encoder, which threads take turns with.
class arrow_export_file final : public export_file {
 public:
  arrow_export_file(const arrow_plan& plan, byte_sink& sink, detail::job_state& job)
      : plan_(plan), job_(job), sink_(sink) {
    if (plan.options().output.format == file_format::parquet && plan.fields().empty()) {
      throw usage_error{"Parquet cannot count rows that have no columns: select at least one"};
    }
    encoder_ = plan.output().make_encoder(*format::arrow::make_schema(plan.fields()), sink_);
    if (!encoder_) throw usage_error{"make_encoder returned no encoder"};
  }

  std::unique_ptr<row_consumer> make_consumer(work_meter& meter) override {
    return std::make_unique<arrow_consumer>(
        plan_, meter, [this](format::arrow::owned_array batch) { write(*batch); });
  }

  void finish(const std::function<void()>& commit) override {
    work_meter meter{job_};
    meter.writing(0, [&] { encoder_->finish(); });
    commit();
    meter.writing(0, [&] { sink_.release(); });
    meter.report(0);
  }

 private:
  void write(ArrowArray& batch) {
    const std::lock_guard lock{mutex_};
    if (failure_) std::rethrow_exception(failure_);
    try {
      encoder_->write(batch);
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

  const arrow_plan& plan_;
  detail::job_state& job_;
  std::mutex mutex_;
  tail_keeper sink_;
  std::unique_ptr<arrow_encoder> encoder_;
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<export_file> arrow_plan::open(byte_sink& sink, detail::job_state& job) const {
  return std::make_unique<arrow_export_file>(*this, sink, job);
}

}  // namespace pgflume::transfer
