#pragma once

// A server's whole answer to one query, as `floor_client record` saved it.

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <pgflume/batch_view.hpp>
#include <pgflume/column.hpp>

namespace bench {

/// About what one coalesced read brings.
inline constexpr std::size_t read_size = std::size_t{112} << 10;

class recording {
 public:
  explicit recording(const std::filesystem::path& file);

  /// The workload's name.
  const std::string& name() const noexcept { return name_; }
  /// Every message, from ParseComplete to ReadyForQuery.
  std::string_view bytes() const noexcept { return {bytes_.data(), size_}; }
  /// The rows, cut as reads of a streaming result would cut them, and padded as the reader pads.
  std::span<const pgflume::batch_view> batches() const noexcept { return batches_; }
  std::size_t rows() const noexcept { return rows_; }

 private:
  void cut_into_batches();
  std::size_t take_other_message(std::string_view rest);

  std::string name_;
  std::size_t size_;
  std::vector<char> bytes_;
  std::shared_ptr<const pgflume::column_list> columns_;
  std::vector<pgflume::batch_view> batches_;
  std::size_t rows_ = 0;
};

/// Each microbenchmark program defines this, to register its benchmarks on one recording. The
/// shared `main` calls it for each `*.wire` in the folder that the command line names.
void register_benchmarks(const recording& input);

}  // namespace bench
