#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <pgflume/identifier.hpp>

namespace pgflume {

inline void append_item(std::string& list, std::string_view item,
                        std::string_view separator = ", ") {
  list.append(list.empty() ? "" : separator).append(item);
}

/// `"a", "b"`.
inline std::string quoted_list(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) append_item(list, quote_identifier(name));
  return list;
}

/// A string constant, for the statements that take no parameters: COPY and DO.
inline std::string dollar_quoted(const std::string& text) {
  std::string tag = "$q";
  while (text.find(tag) != std::string::npos) tag += 'q';
  return tag + '$' + text + tag + '$';
}

}  // namespace pgflume
