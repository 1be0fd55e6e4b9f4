#pragma once

// The work that every contender does per field, so that all do the same and can be compared.

#include <cstdint>
#include <string_view>

namespace bench {

/// For timed runs: touches each field's length and first byte, and costs next to nothing.
class checksum {
 public:
  void add_field(std::string_view bytes) noexcept {
    sum_ += bytes.size();
    if (!bytes.empty()) sum_ += static_cast<unsigned char>(bytes.front());
  }
  void add_number(std::uint64_t bits) noexcept { sum_ += bits; }
  void add_null() noexcept { sum_ += null_weight; }
  void end_row() noexcept { ++rows_; }

  std::uint64_t rows() const noexcept { return rows_; }
  std::uint64_t value() const noexcept { return sum_; }

 private:
  static constexpr std::uint64_t null_weight = 1'000'003;

  std::uint64_t rows_ = 0;
  std::uint64_t sum_ = 0;
};

/// For verification: FNV-1a over every byte, NULL and boundary, in order.
class full_hash {
 public:
  void add_field(std::string_view bytes) noexcept {
    for (const char byte : bytes) mix(static_cast<unsigned char>(byte));
    mix(field_end);
  }
  void add_number(std::uint64_t bits) noexcept {
    for (int shift = 0; shift < 64; shift += 8) mix(bits >> shift & 0xff);
    mix(field_end);
  }
  void add_null() noexcept { mix(null_field); }
  void end_row() noexcept {
    mix(row_end);
    ++rows_;
  }

  std::uint64_t rows() const noexcept { return rows_; }
  std::uint64_t value() const noexcept { return hash_; }

 private:
  // Beyond any byte's value, so that no data looks like a boundary.
  static constexpr std::uint64_t field_end = 256, null_field = 257, row_end = 258;

  void mix(std::uint64_t symbol) noexcept { hash_ = (hash_ ^ symbol) * 0x100000001b3; }

  std::uint64_t rows_ = 0;
  std::uint64_t hash_ = 0xcbf29ce484222325;
};

/// For verification where rows come in any order: the sum of each row's `full_hash`.
class unordered_hash {
 public:
  void add_field(std::string_view bytes) noexcept { row_.add_field(bytes); }
  void add_number(std::uint64_t bits) noexcept { row_.add_number(bits); }
  void add_null() noexcept { row_.add_null(); }
  void end_row() noexcept {
    sum_ += row_.value();
    row_ = {};
    ++rows_;
  }

  std::uint64_t rows() const noexcept { return rows_; }
  std::uint64_t value() const noexcept { return sum_; }

 private:
  full_hash row_;
  std::uint64_t rows_ = 0;
  std::uint64_t sum_ = 0;
};

}  // namespace bench
