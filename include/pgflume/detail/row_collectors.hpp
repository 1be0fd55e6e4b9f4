#pragma once

#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include <pgflume/error.hpp>

// What the typed `fetch` calls of both APIs make of their rows. Each collector `accept`s its `row`s
// in turn, and then gives the call's result by `take`.
namespace pgflume::detail {

template <class Row>
class all_rows {
 public:
  using row = Row;
  void accept(Row&& next) { all_.push_back(std::move(next)); }
  std::vector<Row> take() { return std::move(all_); }

 private:
  std::vector<Row> all_;
};

template <class Row>
class optional_row {
 public:
  using row = Row;
  void accept(Row&& next) {
    if (only_) throw_row_count(2);
    only_.emplace(std::move(next));
  }
  std::optional<Row> take() { return std::move(only_); }

 protected:
  Row&& required() {
    if (!only_) throw_row_count(0);
    return std::move(*only_);
  }

 private:
  std::optional<Row> only_;
};

template <class Row>
struct only_row : optional_row<Row> {
  Row take() { return this->required(); }
};

template <class T>
struct only_value : optional_row<std::tuple<T>> {
  T take() { return std::get<0>(this->required()); }
};

}  // namespace pgflume::detail
