#pragma once

#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include <pgflume/detail/asio/query_jobs.hpp>
#include <pgflume/detail/row_delivery.hpp>

namespace pgflume::detail {

/// Checks the columns, then passes each `Row` to `Derived::accept`.
template <class Row, class Derived>
class rows_job : public request_job {
 public:
  explicit rows_job(query statement)
      : request_job(purpose::read_rows, std::move(statement), row_reader<Row>::formats()) {}

 private:
  job_need step() override {
    const job_need need = request_job::step();
    if (need == job_need::nothing_more) delivery_.finish(*running_);
    return need;
  }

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
      : pipeline_job<Range>(with_rows(statement), std::move(sets),
                            row_reader<typed_row>::formats()),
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
      : for_each_job::rows_job(std::move(statement)), on_row_(std::move(on_row)) {}
  void accept(typename Caller::row&& typed) { Caller::call(on_row_, std::move(typed)); }

 private:
  Callback on_row_;
};

template <class Row>
class collect_job final : public rows_job<Row, collect_job<Row>> {
 public:
  using collect_job::rows_job::rows_job;
  void accept(Row&& typed) { all_.push_back(std::move(typed)); }
  std::vector<Row> take() { return std::move(all_); }

 private:
  std::vector<Row> all_;
};

/// `Result` is `Row`, an optional of it, or the only member of a `Row` that is a tuple.
template <class Row, class Result = Row>
class only_row_job final : public rows_job<Row, only_row_job<Row, Result>> {
 public:
  using only_row_job::rows_job::rows_job;
  void accept(Row&& typed) {
    if (only_) throw_row_count(2);
    only_.emplace(std::move(typed));
  }
  Result take() {
    if (!only_ && !std::is_same_v<std::optional<Row>, Result>) throw_row_count(0);
    if constexpr (std::is_same_v<std::optional<Row>, Result>) {
      return std::move(only_);
    } else if constexpr (std::is_same_v<Row, Result>) {
      return std::move(*only_);
    } else {
      return std::get<0>(std::move(*only_));
    }
  }

 private:
  std::optional<Row> only_;
};

}  // namespace pgflume::detail
