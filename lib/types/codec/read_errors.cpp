#include <new>
#include <string>

#include <pgflume/detail/field_reader.hpp>
#include <pgflume/detail/fixed_width.hpp>
#include <pgflume/error.hpp>

namespace pgflume::detail {
namespace {

std::string described(const column& origin) {
  return "column \"" + origin.name() + "\" (" + sql_type_name(origin.type_oid()) + ')';
}

[[noreturn]] void throw_value_error(const column& origin, std::uint64_t row, type_namer name,
                                    std::string_view reason) {
  throw value_error{"cannot read " + described(origin) + " of the row at index " +
                    std::to_string(row) + " as " + name() + ": " + std::string{reason}};
}

}  // namespace

std::string template_argument_in(std::string_view signature) {
  constexpr std::string_view lead = "T = ";
  const std::size_t found = signature.find(lead);
  if (found == std::string_view::npos) return std::string{signature};
  signature.remove_prefix(found + lead.size());
  return std::string{signature.substr(0, signature.rfind(']'))};
}

void refuse_column_count(const column_list& columns, std::size_t wanted) {
  std::string names;
  for (const column& each : columns) names += (names.empty() ? " (\"" : ", \"") + each.name() + '"';
  throw type_error{"the result has " + std::to_string(columns.size()) +
                   (columns.size() == 1 ? " column" : " columns") + names +
                   (names.empty() ? "" : ")") + ", but the C++ types are for " +
                   std::to_string(wanted)};
}

void refuse_column(const column& origin, type_namer name, bool readable_as_text) {
  throw type_error{"cannot read " + described(origin) + " as " + name() +
                   (readable_as_text ? " from the binary format: ask for the column as text"
                                     : ": cast the column in the SQL, or use another C++ type")};
}

std::size_t column_for_member(const column_list& columns, std::string_view name) {
  try {
    return columns.index_of(name);
  } catch (const usage_error& cause) {
    throw type_error{cause.what()};
  }
}

void refuse_null(const column& origin, std::uint64_t row, type_namer name) {
  throw_value_error(origin, row, name, "the value is NULL, which takes a std::optional");
}

void refuse_field(const column& origin, std::uint64_t row, type_namer name,
                  const std::exception& cause) {
  if (dynamic_cast<const std::bad_alloc*>(&cause) != nullptr) throw;
  throw_value_error(origin, row, name, cause.what());
}

void reject(const char* why) { throw value_error{why}; }

void refuse_binary_size(std::size_t size) {
  throw value_error{"a binary value of this type cannot be " + std::to_string(size) +
                    " bytes long"};
}

std::string_view text_of_jsonb(std::string_view bytes) {
  if (!bytes.starts_with('\1')) throw value_error{"the binary jsonb is of an unknown version"};
  return bytes.substr(1);
}

}  // namespace pgflume::detail
