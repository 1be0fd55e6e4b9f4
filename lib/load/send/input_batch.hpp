// Defines a batch of records together with the input that it came from, and how it is supplied.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <pgflume/remedy.hpp>

#include "format/copy_encoder.hpp"

namespace pgflume::load {

/// One input of a load, once its start has been read.
struct open_input {
  open_input(std::string called, format::input_layout found, const format::input_settings& settings)
      : name(std::move(called)), layout(std::move(found)), encoder(layout, settings) {}

  bool is_binary() const noexcept { return layout.format == file_format::binary; }
  /// The format that can carry all of its records.
  wire_format own_format() const noexcept {
    return is_binary() ? wire_format::binary : wire_format::text;
  }

  /// Whether one COPY can take the records of both.
  bool is_like(const open_input& other) const {
    return this == &other ||
           (is_binary() == other.is_binary() && layout.encoding == other.layout.encoding &&
            std::equal(layout.columns.begin(), layout.columns.end(), other.layout.columns.begin(),
                       other.layout.columns.end(), [](const auto& a, const auto& b) {
                         return a.name == b.name && a.type_name == b.type_name &&
                                a.is_operand == b.is_operand;
                       }));
  }

  /// Names a record for a message, as in "item.csv, line 7".
  std::string place_of(std::uint64_t line) const {
    return name + ", " + unit() + ' ' + std::to_string(line);
  }
  const char* unit() const noexcept {
    if (layout.print_row || is_columnar(layout.format)) return "row";
    return is_binary() ? "record" : "line";
  }

  std::string name;
  format::input_layout layout;
  format::copy_encoder encoder;
};

/// A record that the client found to be bad.
struct faulty_record {
  /// The index of the next good record in the batch.
  std::size_t before = 0;
  format::input_record record;
  message_text reason;
};

/// A batch on its way to a connection, with the faulty records set apart.
struct input_batch {
  std::size_t size() const noexcept { return batch.records.size(); }

  /// The record as a file of rejects holds it. A row that was never text is a line of CSV.
  std::string as_written(const format::input_record& record) const {
    return input->layout.print_row ? input->layout.print_row(record.raw) : batch.as_written(record);
  }

  /// The bytes of memory that the batch holds. Arrow's rows count fourfold, so that fewer are held:
  /// their producer keeps batches too, and Arrow's libraries take 35 MB.
  std::size_t footprint() const noexcept {
    std::size_t bytes = sizeof(input_batch) + batch.typed_bytes + batch.frames.capacity() +
                        batch.records.capacity() * sizeof(format::input_record) +
                        batch.fields.capacity() * sizeof(format::input_field);
    for (const std::vector<char>& block : batch.storage) bytes += block.capacity();
    for (const faulty_record& each : faults) bytes += sizeof each + each.reason.text().size();
    return batch.typed ? 4 * bytes : bytes;
  }

  std::shared_ptr<const open_input> input;
  /// The batch's position in the whole load, from 0.
  std::uint64_t number = 0;
  format::record_batch batch;
  std::vector<faulty_record> faults;
};

/// A good record of a batch.
struct record_place {
  const format::input_record& record() const noexcept { return owner->batch.records[index]; }
  const open_input& input() const noexcept { return *owner->input; }
  std::span<const format::input_field> fields() const { return owner->batch.fields_of(index); }

  const input_batch* owner = nullptr;
  std::size_t index = 0;
};

/// Gives a connection its batches.
class batch_supply {
 public:
  /// The next batch, or null at the end. Calls `while_idle` now and then as it waits.
  virtual std::shared_ptr<input_batch> take(const std::function<void()>& while_idle) = 0;
  /// Offers a batch's memory for reuse.
  virtual void give_back(std::shared_ptr<input_batch>&& /*used*/) {}

 protected:
  ~batch_supply() = default;
};

}  // namespace pgflume::load
