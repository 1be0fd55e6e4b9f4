// Packs records into runs of bytes, keeps those in a temporary file, and unpacks them.
#include "load/source/record_spool.hpp"

#include <functional>

namespace pgflume::load {
namespace {

/// The numbers are the records' lines, sizes and offsets, and the text is what those refer to.
struct packed_records {
  std::string numbers;
  std::string text;
  std::string faults{};
};

// A field is written as one of the first two, or as `spooled_value` plus its size, and then its
// offset.
enum spooled_field : std::uint64_t { spooled_null, spooled_absent, spooled_value };

// A number takes a byte for each seven bits, since most are small.
void spool_number(std::uint64_t number, std::string& out) {
  for (; number >= 0x80; number >>= 7U) out += static_cast<char>(number | 0x80U);
  out += static_cast<char>(number);
}

std::uint64_t unspool_number(const char*& next) {
  std::uint64_t number = 0;
  for (unsigned shift = 0;; shift += 7) {
    const auto byte = static_cast<unsigned char>(*next++);
    number |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return number;
  }
}

bool is_part_of(std::string_view part, std::string_view whole) {
  constexpr std::less_equal<> is_in_order;
  return is_in_order(whole.data(), part.data()) &&
         is_in_order(part.data() + part.size(), whole.data() + whole.size());
}

// A field that stands in the record as it was read is not written twice.
void pack_field(const format::record_batch& batch, std::size_t index, std::size_t place,
                std::size_t start, packed_records& out) {
  const format::input_field& field = batch.fields_of(index)[place];
  const std::string_view raw = batch.records[index].raw;
  if (field.is_null) {
    spool_number(field.is_absent ? spooled_absent : spooled_null, out.numbers);
  } else if (!batch.typed && is_part_of(field.bytes(), raw)) {
    spool_number(spooled_value + field.size, out.numbers);
    spool_number(static_cast<std::uint64_t>(field.data - raw.data()), out.numbers);
  } else {
    const std::size_t before = out.text.size();
    field.is_binary ? out.text.append(batch.text_of(index, place)) : out.text.append(field.bytes());
    spool_number(spooled_value + out.text.size() - before, out.numbers);
    spool_number(before - start, out.numbers);
  }
}

void spool_text(std::string_view text, std::string& out) {
  spool_number(text.size(), out);
  out += text;
}

std::string unspool_text(const char*& next) {
  const std::uint64_t size = unspool_number(next);
  next += size;
  return {next - size, size};
}

std::vector<format::record_fault> unpack_faults(std::string_view packed) {
  std::vector<format::record_fault> faults;
  for (const char* next = packed.data(); next != packed.data() + packed.size();) {
    const std::size_t index = unspool_number(next);
    const std::string text = unspool_text(next);
    std::vector<remedy> remedies(unspool_number(next));
    for (remedy& each : remedies)
      each = {unspool_text(next), unspool_text(next), unspool_number(next), unspool_number(next)};
    faults.push_back({index, message_view{text, remedies}});
  }
  return faults;
}

packed_records pack_records(const format::record_batch& batch, std::size_t first, std::size_t end,
                            const std::vector<std::size_t>* places) {
  packed_records out;
  for (std::size_t index = first; index < end; ++index) {
    const format::input_record& record = batch.records[index];
    const std::size_t start = out.text.size();
    batch.typed ? out.text.append(batch.as_written(record)) : out.text.append(record.raw);
    spool_number(record.line, out.numbers);
    spool_number(out.text.size() - start, out.numbers);
    for (std::size_t at = 0; at < (places != nullptr ? places->size() : batch.width); ++at) {
      pack_field(batch, index, places != nullptr ? (*places)[at] : at, start, out);
    }
    spool_number(out.text.size() - start, out.numbers);
  }
  return out;
}

std::string pack_faults(const format::record_batch& batch) {
  std::string out;
  for (const format::record_fault& fault : batch.faults) {
    spool_number(fault.index, out);
    spool_text(fault.reason.text(), out);
    spool_number(fault.reason.remedies().size(), out);
    for (const remedy& each : fault.reason.remedies()) {
      spool_text(each.option, out);
      spool_text(each.value, out);
      spool_number(each.position, out);
      spool_number(each.size, out);
    }
  }
  return out;
}

format::record_batch unpack_records(std::size_t width, const packed_records& packed) {
  format::record_batch batch;
  batch.width = width;
  char* text = batch.storage.emplace_back(packed.text.size() + format::field_padding).data();
  packed.text.copy(text, packed.text.size());
  for (const char* next = packed.numbers.data();
       next != packed.numbers.data() + packed.numbers.size();) {
    batch.records.push_back({unspool_number(next), {text, unspool_number(next)}});
    for (std::size_t at = 0; at < width; ++at) {
      const std::uint64_t kind = unspool_number(next);
      batch.fields.push_back(
          kind < spooled_value
              ? format::input_field{text, 0, true, kind == spooled_absent}
              : format::input_field{text + unspool_number(next),
                                    static_cast<std::uint32_t>(kind - spooled_value)});
    }
    text += unspool_number(next);
  }
  batch.fields.shrink_to_fit();  // Spare room would count against the memory of a chunk.
  batch.faults = unpack_faults(packed.faults);
  return batch;
}

}  // namespace

format::record_batch copy_records(const format::record_batch& batch, std::size_t first,
                                  std::size_t end, const std::vector<std::size_t>* places) {
  return unpack_records(places != nullptr ? places->size() : batch.width,
                        pack_records(batch, first, end, places));
}

void record_spool::add(const format::record_batch& batch, std::size_t first, std::size_t end) {
  if (!file_) {
    file_.emplace();
    file_size_ = 0;
  }
  const packed_records packed = pack_records(batch, first, end, nullptr);
  const std::string faults = pack_faults(batch);
  held_.push_back(
      {file_size_, batch.width, {packed.numbers.size(), packed.text.size(), faults.size()}});
  file_->seek(file_size_);
  for (const std::string* part : {&packed.numbers, &packed.text, &faults}) {
    file_->write(*part);
    file_size_ += part->size();
  }
}

format::record_batch record_spool::peek(std::size_t place) {
  const held_batch& held = held_[place];
  file_.value().seek(held.position);
  const auto read_part = [&](std::size_t size) {
    std::string part(size, '\0');
    file_->read_exactly(part);
    return part;
  };
  return unpack_records(
      held.width, {read_part(held.sizes[0]), read_part(held.sizes[1]), read_part(held.sizes[2])});
}

format::record_batch record_spool::take() {
  format::record_batch first = peek(0);
  held_.pop_front();
  if (held_.empty()) file_.reset();
  return first;
}

}  // namespace pgflume::load
