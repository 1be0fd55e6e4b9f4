#pragma once

#include "tools/loading.hpp"

namespace pgflume::test {

inline const arguments updating{"--on-conflict=update"};
inline const arguments updating_json{"--on-conflict=update", "-Fjsonl"};

/// Lines of JSON, written with ' for ".
inline std::string json_lines(std::initializer_list<std::string> objects) {
  std::string text;
  for (const std::string& each : objects) text += '{' + each + "}\n";
  for (char& byte : text) byte = byte == '\'' ? '"' : byte;
  return text;
}

}  // namespace pgflume::test
