#pragma once

#include <utility>

#include <pgflume/detail/asio/query_jobs.hpp>
#include <pgflume/detail/row_collectors.hpp>
#include <pgflume/detail/row_delivery.hpp>

namespace pgflume::detail {

/// Checks the columns, then passes each `Row` to `Derived::accept`.
template <class Row, class Derived>
class rows_job : public request_job {
 public:
  rows_job(query statement, commit_point commits)
      : request_job(purpose::read_rows, std::move(statement), row_reader<Row>::formats(), commits) {
  }

 protected:
  job_need step() override {
    const job_need need = request_job::step();
    if (need == job_need::nothing_more) delivery_.finish(*running_);
    return need;
  }

 private:
  void on(progress reached) override {
    delivery_.on(reached, *running_,
                 [this](Row&& typed) { static_cast<Derived&>(*this).accept(std::move(typed)); });
  }

  row_delivery<Row> delivery_;
};

template <class Range, class Caller, class Callback>
class returning_pipeline_job final : public pipeline_job<Range> {
  using typed_row = typename Caller::row;

 public:
  returning_pipeline_job(const query& statement, Range sets, Callback on_row)
      : pipeline_job<Range>(with_rows(statement), std::move(sets), row_reader<typed_row>::formats(),
                            commit_point::after_last_row),
        on_row_(std::move(on_row)) {}
  summary take() {
    if (this->has_sent()) delivery_.finish(*this->running_);
    return this->running_->ending();
  }

 private:
  void on(progress reached) override {
    if (reached == progress::wants_data) return pipeline_job<Range>::on(reached);
    delivery_.on(reached, *this->running_,
                 [this](typed_row&& typed) { Caller::call(on_row_, std::move(typed)); });
  }

  Callback on_row_;
  row_delivery<typed_row> delivery_;
};

template <class Caller, class Callback>
class for_each_job final : public rows_job<typename Caller::row, for_each_job<Caller, Callback>> {
 public:
  for_each_job(query statement, Callback on_row)
      : for_each_job::rows_job(std::move(statement), commit_point::after_last_row),
        on_row_(std::move(on_row)) {}
  void accept(typename Caller::row&& typed) { Caller::call(on_row_, std::move(typed)); }

 private:
  Callback on_row_;
};

template <class Collector>
class collect_job final : public rows_job<typename Collector::row, collect_job<Collector>> {
 public:
  explicit collect_job(query statement)
      : collect_job::rows_job(std::move(statement), commit_point::after_last_row_unless_select) {}
  void accept(typename Collector::row&& typed) { found_.accept(std::move(typed)); }
  auto take() {
    try {
      return found_.take();
    } catch (const error&) {
      this->running_->rethrow_with_outcome();
    }
  }

 private:
  job_need step() override {
    try {
      return collect_job::rows_job::step();
    } catch (const error&) {
      if (!this->running_) throw;
      this->running_->rethrow_with_outcome();
    }
  }

  Collector found_;
};

}  // namespace pgflume::detail
