#pragma once

#include <cstdint>
#include <memory>

#include <arrow/record_batch.h>

namespace pgflume::tools {

/// pandas keeps an index of evenly spaced integers only in the schema's metadata. If it has a name
/// and fits a file of `rows`, this makes it the first column.
std::shared_ptr<arrow::RecordBatchReader> with_pandas_index(
    std::shared_ptr<arrow::RecordBatchReader> batches, std::int64_t rows);

}  // namespace pgflume::tools
