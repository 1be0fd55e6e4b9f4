#include "format/arrow/c_data.hpp"

#include <array>
#include <cerrno>
#include <iterator>
#include <string>
#include <system_error>

#include <pgflume/error.hpp>

namespace pgflume::format::arrow {
namespace {

using metadata = std::vector<std::pair<std::string, std::string>>;

struct array_owner : array_contents {
  std::vector<const void*> buffer_pointers{};
  std::vector<ArrowArray*> child_pointers{};
};

struct schema_contents {
  std::string format;
  std::string name;
  metadata notes{};
  std::vector<owned_schema> children{};
  std::int64_t flags = ARROW_FLAG_NULLABLE;
  /// The structure that is made of the rest points to these.
  std::string packed_notes{};
  std::vector<ArrowSchema*> child_pointers{};
};

template <class Owner, class Structure>
void release(Structure* structure) noexcept {
  delete static_cast<Owner*>(structure->private_data);
  structure->release = nullptr;
}

// Counts and lengths are 32-bit words in the host's byte order.
std::string pack(const metadata& notes) {
  std::string packed;
  const auto add_word = [&](std::size_t number) {
    const auto word = static_cast<std::int32_t>(number);
    packed.append(reinterpret_cast<const char*>(&word), sizeof word);
  };
  add_word(notes.size());
  for (const auto& [key, value] : notes) {
    add_word(key.size());
    packed += key;
    add_word(value.size());
    packed += value;
  }
  return packed;
}

owned_schema make_node(schema_contents contents) {
  auto held = std::make_unique<schema_contents>(std::move(contents));
  held->packed_notes = pack(held->notes);
  for (owned_schema& child : held->children) held->child_pointers.push_back(&*child);
  return owned_schema{{held->format.c_str(), held->name.c_str(),
                       held->notes.empty() ? nullptr : held->packed_notes.data(), held->flags,
                       std::ssize(held->children), held->child_pointers.data(), nullptr,
                       release<schema_contents>, held.release()}};
}

std::string format_of(const field& column) {
  if (column.values == kind::decimal) {
    return std::string{"d:"}
        .append(std::to_string(column.precision) + ',' + std::to_string(column.scale))
        .append(column.precision > decimal128_digits ? ",256" : "");
  }
  // In the order of `kind`.
  constexpr auto formats =
      std::to_array<const char*>({"b", "s", "i", "l", "I", "f", "g", "tdD", "ttu",
                                  "tsu:", "tsu:UTC", "tin", "+s", "w:16", "z", "u", "u", "", "g"});
  static_assert(formats.size() == static_cast<std::size_t>(kind::numeric_as_float64) + 1);
  return formats.at(static_cast<std::size_t>(column.values));
}

schema_contents describe_values(const field& column) {
  schema_contents values{format_of(column), column.is_list ? "item" : column.source.name};
  if (column.values == kind::uuid || column.values == kind::json) {
    values.notes = {
        {"ARROW:extension:name", column.values == kind::uuid ? "arrow.uuid" : "arrow.json"},
        {"ARROW:extension:metadata", ""}};
  } else if (column.values == kind::interval_parts) {
    values.children.push_back(make_node({"i", "months"}));
    values.children.push_back(make_node({"i", "days"}));
    values.children.push_back(make_node({"l", "microseconds"}));
  }
  return values;
}

owned_schema describe(const field& column) {
  schema_contents whole = describe_values(column);
  if (column.is_list) {
    schema_contents list{column.list_size == 0 ? "+l" : "+w:" + std::to_string(column.list_size),
                         column.source.name};
    list.children.push_back(make_node(std::move(whole)));
    whole = std::move(list);
  }
  whole.notes.emplace_back("pgflume.sql_type", column.source.type_name);
  return make_node(std::move(whole));
}

}  // namespace

owned_array make_array(array_contents contents) {
  auto held = std::make_unique<array_owner>(array_owner{std::move(contents)});
  if (held->nulls == 0) held->buffer_pointers.push_back(nullptr);
  for (const buffer& each : held->buffers) held->buffer_pointers.push_back(each.data());
  for (owned_array& child : held->children) held->child_pointers.push_back(&*child);
  return owned_array{{static_cast<std::int64_t>(held->length),
                      static_cast<std::int64_t>(held->nulls), 0, std::ssize(held->buffer_pointers),
                      std::ssize(held->children), held->buffer_pointers.data(),
                      held->child_pointers.data(), nullptr, release<array_owner>, held.release()}};
}

owned_schema make_schema(const std::vector<field>& fields) {
  schema_contents row{.format = "+s", .name = "", .flags = 0};
  for (const field& column : fields) row.children.push_back(describe(column));
  return make_node(std::move(row));
}

owned<ArrowArrayStream> take_stream(ArrowArrayStream& stream) {
  if (stream.release == nullptr) throw usage_error{"the Arrow stream has been released"};
  return owned<ArrowArrayStream>{std::exchange(stream, {})};
}

std::string cause_of_failure(ArrowArrayStream& stream, int code) {
  if (code == ENOMEM) throw std::bad_alloc{};
  const char* const words = stream.get_last_error(&stream);
  return words != nullptr ? words : std::generic_category().message(code);
}

}  // namespace pgflume::format::arrow
