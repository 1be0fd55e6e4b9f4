#include "format/write/json_columns.hpp"

#include <map>

#include <pgflume/detail/layout.hpp>
#include <pgflume/error.hpp>

#include "format/json_text.hpp"

namespace pgflume::format {
namespace {

json_kind kind_of(oid type, const session_settings& settings) noexcept {
  const json_kind kind = types::row_of(type).forms.json;
  const bool has_date = kind == json_kind::date || kind == json_kind::timestamp;
  return has_date && !settings.has_iso_dates() ? json_kind::unknown : kind;
}

std::string key_for(const std::string& name) {
  const std::string padded = name + std::string(detail::row_padding, '\0');
  std::string key(1 + json_room_for(name.size()), '"');
  const char* end = escape_json({padded.data(), name.size()}, key.data() + 1);
  key.resize(static_cast<std::size_t>(end - key.data()));
  return key.append("\":");
}

void check_encoding(const std::string& encoding) {
  if (encoding == "UTF8" || encoding == "SQL_ASCII") return;
  throw usage_error{"JSON Lines is UTF-8, but the client encoding is " + encoding +
                    ": connect with client_encoding=UTF8"};
}

}  // namespace

bool needs_server_json(oid type, const session_settings& settings) noexcept {
  return kind_of(type, settings) == json_kind::unknown;
}

std::vector<std::string> distinct_names(const std::vector<output_column>& columns) {
  std::map<std::string, int> last_suffix;  // 0 until the name itself is used.
  for (const output_column& column : columns) last_suffix[column.name] = 0;
  std::vector<std::string> names;
  for (const output_column& column : columns) {
    int& suffix = last_suffix[column.name];
    std::string name = column.name;
    if (suffix == 0) {
      suffix = 1;
    } else {
      do {
        name = column.name + '_' + std::to_string(++suffix);
      } while (!last_suffix.emplace(name, 1).second);
    }
    names.push_back(std::move(name));
  }
  return names;
}

std::vector<json_column> plan_json_columns(const output_layout& layout) {
  check_encoding(layout.settings.client_encoding);
  const std::vector<std::string> names = distinct_names(layout.columns);
  std::vector<json_column> planned;
  for (std::size_t at = 0; at < names.size(); ++at) {
    const output_column& column = layout.columns[at];
    if (find_invalid_utf8(column.name) != std::string_view::npos) {
      throw value_error{"the name of column " + std::to_string(at + 1) +
                        " is not UTF-8, which JSON Lines needs"};
    }
    const bool is_binary = column.wire == wire_format::binary;
    const json_kind kind = is_binary && types::prints_as_hex(column.type, layout.settings)
                               ? json_kind::bytes
                               : kind_of(column.type, layout.settings);
    const renderer render = is_binary ? types::renderer_for(column.type, layout.settings) : nullptr;
    if (kind == json_kind::unknown || (is_binary && !can_convert_binary(column, layout))) {
      throw usage_error{"cannot make JSON from the " + std::string{is_binary ? "binary" : "text"} +
                        " form of the column \"" + column.name + "\" (" +
                        detail::sql_type_name(column.type) + ')'};
    }
    std::string key = key_for(names[at]);
    if (at != 0) key.insert(key.begin(), ',');
    const std::size_t key_size = key.size();
    key.append(detail::row_padding, '\0');
    planned.push_back({std::move(key), key_size, kind, render, column.name});
  }
  return planned;
}

}  // namespace pgflume::format
