#pragma once

#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include <pgflume/detail/asio/query_jobs.hpp>
#include <pgflume/detail/row_reader.hpp>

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
    // A statement that returns no result suits no typed row.
    if (need == job_need::nothing_more && !read_) read_.emplace(running_->columns());
    return need;
  }

  void on(progress reached) override {
    if (reached == progress::described)
      return static_cast<void>(read_.emplace(running_->columns()));
    const row_reader<Row>& read = *read_;
    for (const row_view view : running_->batch()) static_cast<Derived&>(*this).accept(read(view));
  }

  std::optional<row_reader<Row>> read_;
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

/// `Result` is `Row`, or the only member of a `Row` that is a tuple.
template <class Row, class Result = Row>
class only_row_job final : public rows_job<Row, only_row_job<Row, Result>> {
 public:
  using only_row_job::rows_job::rows_job;
  void accept(Row&& typed) {
    if (only_) throw_row_count(2);
    only_.emplace(std::move(typed));
  }
  Result take() {
    if (!only_) throw_row_count(0);
    if constexpr (std::is_same_v<Row, Result>) {
      return std::move(*only_);
    } else {
      return std::get<0>(std::move(*only_));
    }
  }

 private:
  std::optional<Row> only_;
};

}  // namespace pgflume::detail
