#include "pandas_index.hpp"

#include <regex>
#include <string>

#include <arrow/array/array_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/json/from_string.h>
#include <arrow/util/key_value_metadata.h>

namespace pgflume::tools {
namespace {

class indexed_reader final : public arrow::RecordBatchReader {
 public:
  indexed_reader(std::shared_ptr<arrow::RecordBatchReader> batches, const std::string& name,
                 std::int64_t start, std::int64_t step)
      : batches_(std::move(batches)),
        index_(arrow::field(name, arrow::int64())),
        next_(start),
        step_(step) {}

  std::shared_ptr<arrow::Schema> schema() const override {
    return *batches_->schema()->AddField(0, index_);
  }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    ARROW_RETURN_NOT_OK(batches_->ReadNext(batch));
    if (!*batch) return arrow::Status::OK();
    arrow::Int64Builder numbers{arrow::system_memory_pool()};
    for (std::int64_t row = 0; row < (*batch)->num_rows(); ++row, next_ += step_)
      ARROW_RETURN_NOT_OK(numbers.Append(next_));
    ARROW_ASSIGN_OR_RAISE(const auto column, numbers.Finish());
    return (*batch)->AddColumn(0, index_, column).Value(batch);
  }

 private:
  std::shared_ptr<arrow::RecordBatchReader> batches_;
  std::shared_ptr<arrow::Field> index_;
  std::int64_t next_;
  std::int64_t step_;
};

}  // namespace

std::shared_ptr<arrow::RecordBatchReader> with_pandas_index(
    std::shared_ptr<arrow::RecordBatchReader> batches, std::int64_t rows) {
  const auto schema = batches->schema();
  const std::string notes = schema->metadata() ? schema->metadata()->Get("pandas").ValueOr("") : "";
  const std::string index =
      notes.substr(std::min(notes.find(R"("index_columns")"), notes.size()), 1000);
  static const std::regex range{
      R"re(^"index_columns": \[\{"kind": "range", "name": ("(?:[^"\\]|\\.)+"), )re"
      R"("start": (-?\d{1,18}), "stop": (-?\d{1,18}), "step": (-?[1-9]\d{0,17})\})"};
  std::smatch found;
  if (!std::regex_search(index, found, range)) return batches;
  const auto names = arrow::json::ArrayFromJSONString(arrow::utf8(), '[' + found.str(1) + ']');
  if (!names.ok()) return batches;
  const std::string name = static_cast<const arrow::StringArray&>(**names).GetString(0);
  const std::int64_t start = std::stoll(found[2]);
  const std::int64_t step = std::stoll(found[4]);
  const std::int64_t count = (std::stoll(found[3]) - start + step - (step > 0 ? 1 : -1)) / step;
  // As for pandas itself, the metadata of a table that was since cut or filtered does not count.
  if (count != rows || !schema->GetAllFieldIndices(name).empty()) return batches;
  return std::make_shared<indexed_reader>(std::move(batches), name, start, step);
}

}  // namespace pgflume::tools
