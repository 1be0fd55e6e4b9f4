#pragma once

#include <compare>
#include <cstddef>
#include <iterator>
#include <memory>
#include <span>

#include <pgflume/column.hpp>
#include <pgflume/detail/api.hpp>
#include <pgflume/detail/layout.hpp>
#include <pgflume/detail/temporaries.hpp>
#include <pgflume/row_view.hpp>
#include <pgflume/summary.hpp>

namespace pgflume {
namespace detail {
struct result_storage;
}

/// A whole result, with random access. It owns its bytes and may outlive its connection. Copies
/// share the bytes, which never change, so threads may share it. Its views are valid while any
/// copy lives.
class PGFLUME_API result {
 public:
  class iterator {
   public:
    using iterator_concept = std::random_access_iterator_tag;
    using iterator_category = std::random_access_iterator_tag;
    using value_type = row_view;
    using reference = row_view;
    using pointer = void;
    using difference_type = std::ptrdiff_t;

    iterator() = default;
    row_view operator*() const noexcept {
      return detail::access::make<row_view>(rows_[at_], columns_, static_cast<std::uint64_t>(at_));
    }
    row_view operator[](difference_type offset) const noexcept { return *(*this + offset); }
    iterator& operator+=(difference_type offset) noexcept {
      at_ += offset;
      return *this;
    }
    iterator& operator-=(difference_type offset) noexcept { return *this += -offset; }
    iterator& operator++() noexcept { return *this += 1; }
    iterator& operator--() noexcept { return *this -= 1; }
    iterator operator++(int) noexcept { return ++*this - 1; }
    iterator operator--(int) noexcept { return --*this + 1; }
    friend iterator operator+(iterator from, difference_type by) noexcept { return from += by; }
    friend iterator operator+(difference_type by, iterator from) noexcept { return from += by; }
    friend iterator operator-(iterator from, difference_type by) noexcept { return from -= by; }
    difference_type operator-(const iterator& other) const noexcept { return at_ - other.at_; }
    bool operator==(const iterator& other) const noexcept { return at_ == other.at_; }
    auto operator<=>(const iterator& other) const noexcept { return at_ <=> other.at_; }

   private:
    friend result;
    iterator(const char* const* rows, const column_list* columns, difference_type at) noexcept
        : rows_(rows), columns_(columns), at_(at) {}

    const char* const* rows_ = nullptr;
    const column_list* columns_ = nullptr;
    difference_type at_ = 0;
  };

  /// No rows and no columns, as is a moved-from result.
  result() = default;

  std::size_t size() const noexcept { return rows().size(); }
  bool empty() const noexcept { return rows().empty(); }
  const column_list& columns() const& noexcept;
  const pgflume::summary& summary() const& noexcept;
  /// A temporary gives copies.
  column_list columns() const&& { return columns(); }
  pgflume::summary summary() const&& { return summary(); }

  /// Throws `usage_error` past the last row.
  row_view operator[](std::size_t index) const&;
  /// A row of a temporary result serves only within its expression.
  detail::temporary_row operator[](std::size_t index) const&& {
    return detail::temporary_row{(*this)[index]};
  }

  iterator begin() const& noexcept { return {rows().data(), &columns(), 0}; }
  iterator end() const& noexcept { return begin() + static_cast<std::ptrdiff_t>(size()); }
  iterator begin() const&& = delete;
  iterator end() const&& = delete;

 private:
  friend detail::access;
  explicit result(std::shared_ptr<const detail::result_storage> storage) noexcept
      : storage_(std::move(storage)) {}
  std::span<const char* const> rows() const noexcept;

  std::shared_ptr<const detail::result_storage> storage_;
};

}  // namespace pgflume
