// A manifest as JSON. Finding manifests in a directory is in manifest_files.cpp.
#include "transfer/manifest.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <set>

#include <nlohmann/json.hpp>

namespace pgflume::transfer {
namespace {

using json = nlohmann::ordered_json;

constexpr std::uint64_t version = 1;
// In the order of their enumerations.
constexpr std::array<std::string_view, 7> format_names{"text",  "csv",          "jsonl",  "binary",
                                                       "arrow", "arrow_stream", "parquet"};
constexpr std::array<std::string_view, 3> compression_names{"none", "gzip", "zstd"};

// Written as text: the JSON library's arrays and objects abort when an allocation fails.
template <class Items, class Print>
std::string from_list(const Items& items, std::string_view gap, Print print) {
  std::string out = "[";
  for (const auto& item : items) out.append(out.size() > 1 ? "," : "").append(gap) += print(item);
  return out + ']';
}

// A JSON string must be UTF-8, so other text is an array of its bytes.
std::string from_text(std::string_view text) {
  try {
    return json(text).dump();
  } catch (const json::type_error&) {
    return from_list(text, "", [](unsigned char byte) { return std::to_string(byte); });
  }
}

std::string from_byte(std::optional<char> byte) { return byte ? from_text({&*byte, 1}) : "null"; }
std::string from_flag(bool flag) { return flag ? "true" : "false"; }

std::string from_members(std::initializer_list<std::pair<const char*, std::string>> members,
                         std::string_view gap = " ") {
  std::string out = "{";
  for (const auto& [key, value] : members) {
    if (out.size() > 1) out.append(",").append(gap);
    out.append(from_text(key)).append(": ").append(value);
  }
  return out + '}';
}

std::string from_options(const format_options& options) {
  return from_members(
      {{"name", from_text(format_names.at(static_cast<std::size_t>(options.format)))},
       {"header", from_flag(options.header)},
       {"delimiter", from_byte(options.delimiter)},
       {"null", options.null ? from_text(*options.null) : "null"},
       {"quote", from_byte(options.quote)},
       {"escape", from_byte(options.escape)},
       {"force_quote", from_list(options.force_quote, "", from_text)},
       {"force_quote_all", from_flag(options.force_quote_all)},
       {"spreadsheet", from_flag(options.spreadsheet)}});
}

std::string from_column(const manifest_column& column) {
  return from_members({{"name", from_text(column.name)}, {"type", from_text(column.type)}});
}

std::string from_part(const manifest_part& part) {
  return from_members({{"file", from_text(part.file)},
                       {"rows", std::to_string(part.rows)},
                       {"bytes", std::to_string(part.bytes)}});
}

std::string from_table(const manifest_table& table) {
  return from_members({{"name", from_text(table.name)},
                       {"columns", from_list(table.columns, "\n     ", from_column)},
                       {"parts", from_list(table.parts, "\n     ", from_part)}},
                      "\n   ");
}

/// A value being read, with its place for errors.
class field {
 public:
  field(const json& value, std::string place) : value_(value), place_(std::move(place)) {}

  [[noreturn]] void refuse(const std::string& fault) const {
    throw value_error{"the manifest" + (place_.empty() ? "" : "'s " + place_) + ' ' + fault};
  }

  field operator[](const char* key) const {
    if (!value_.is_object() || !value_.contains(key)) refuse(std::string{"has no \""} + key + '"');
    return {value_[key], place_ + '.' + key};
  }

  std::vector<field> elements() const {
    if (!value_.is_array()) refuse("is not an array");
    std::vector<field> all;
    for (const json& each : value_)
      all.emplace_back(each, place_ + '[' + std::to_string(all.size()) + ']');
    return all;
  }

  template <class Unsigned>
  Unsigned number() const {
    constexpr std::uint64_t most = std::numeric_limits<Unsigned>::max();
    if (!value_.is_number_unsigned() || value_.get<std::uint64_t>() > most) {
      refuse("is not a whole number from 0 to " + std::to_string(most));
    }
    return value_.get<Unsigned>();
  }

  bool flag() const {
    if (!value_.is_boolean()) refuse("is not true or false");
    return value_.get<bool>();
  }

  std::string text() const {
    if (!value_.is_string() && !value_.is_array()) refuse("is not text");
    std::string bytes;
    if (value_.is_string()) {
      bytes = value_.get<std::string>();
    } else {
      for (const field& each : elements()) bytes += static_cast<char>(each.number<std::uint8_t>());
    }
    if (bytes.find('\0') != std::string::npos) refuse("holds a NUL");
    return bytes;
  }

  bool is_null() const { return value_.is_null(); }

  std::optional<char> byte() const {
    if (is_null()) return std::nullopt;
    if (text().size() != 1) refuse("is not one byte");
    return text().front();
  }

  template <class Enum, class Names>
  Enum one_of(const Names& names) const {
    const auto found = std::find(names.begin(), names.end(), text());
    if (found == names.end()) refuse("is unknown to this release");
    return static_cast<Enum>(found - names.begin());
  }

 private:
  const json& value_;
  std::string place_;
};

format_options to_options(const field& in) {
  format_options options;
  options.format = in["name"].one_of<file_format>(format_names);
  options.header = in["header"].flag();
  options.delimiter = in["delimiter"].byte();
  if (!in["null"].is_null()) options.null = in["null"].text();
  options.quote = in["quote"].byte();
  options.escape = in["escape"].byte();
  for (const field& name : in["force_quote"].elements()) options.force_quote.push_back(name.text());
  options.force_quote_all = in["force_quote_all"].flag();
  options.spreadsheet = in["spreadsheet"].flag();
  return options;
}

manifest_table to_table(const field& in, std::set<std::string>& files) {
  manifest_table table{in["name"].text(), {}, {}};
  for (const field& column : in["columns"].elements()) {
    table.columns.push_back({column["name"].text(), column["type"].text()});
  }
  for (const field& part : in["parts"].elements()) {
    const std::string file = part["file"].text();
    if (file.empty() || file.front() == '.' || file.find('/') != std::string::npos) {
      part["file"].refuse("is not a plain file name");
    }
    if (!files.insert(file).second) part["file"].refuse("is listed twice");
    table.parts.push_back(
        {file, part["rows"].number<std::uint64_t>(), part["bytes"].number<std::uint64_t>()});
  }
  return table;
}

}  // namespace

std::string print_manifest(const manifest& described) {
  const std::string share = from_members({{"number", std::to_string(described.share.number)},
                                          {"count", std::to_string(described.share.count)}});
  const std::string_view packing =
      compression_names.at(static_cast<std::size_t>(described.packing));
  return from_members({{"version", std::to_string(version)},
                       {"snapshot", from_text(described.snapshot)},
                       {"share", share},
                       {"format", from_options(described.format)},
                       {"compression", from_text(packing)},
                       {"encoding", from_text(described.encoding)},
                       {"tables", from_list(described.tables, "\n  ", from_table)}},
                      "\n ") +
         '\n';
}

manifest parse_manifest(std::string_view text) {
  json parsed;
  try {
    // Copying a value recurses, so depth could overflow the stack.
    parsed = json::parse(text, [](int depth, json::parse_event_t, json&) {
      constexpr int deepest = 32;
      if (depth > deepest) throw value_error{"the manifest is nested too deeply"};
      return true;
    });
  } catch (const json::exception& cause) {
    throw value_error{std::string{"the manifest is not JSON: "} + cause.what()};
  }
  const field in{parsed, ""};
  if (const auto found = in["version"].number<std::uint64_t>(); found != version) {
    in.refuse("has version " + std::to_string(found) + ", and this release reads only version 1");
  }
  manifest described{
      in["snapshot"].text(),
      {in["share"]["number"].number<std::uint32_t>(), in["share"]["count"].number<std::uint32_t>()},
      to_options(in["format"]),
      in["compression"].one_of<compression>(compression_names),
      in["encoding"].text(),
      {}};
  if (described.share.number == 0 || described.share.number > described.share.count) {
    in["share"].refuse("is not numbered from 1 to its count");
  }
  std::set<std::string> files;
  for (const field& table : in["tables"].elements())
    described.tables.push_back(to_table(table, files));
  return described;
}

}  // namespace pgflume::transfer
