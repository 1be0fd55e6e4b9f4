#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <pgflume/table.hpp>

#include "common/report.hpp"

namespace pgflume::tools {

/// Gives the values of --param to the conditions that have a use for them. If none has, all get
/// them, so that the server says so.
inline void give_parameters(table_choice& choice, const std::vector<std::string>& parameters) {
  const auto takes_them = [](const table_selection& table) {
    return table.where.find("$1") != std::string::npos;
  };
  const bool some_do = std::ranges::any_of(choice.tables, takes_them);
  for (table_selection& table : choice.tables) {
    if (!some_do || takes_them(table)) table.parameters = parameters;
  }
}

inline void warn_of_withheld(std::string_view program, const table_choice& choice) {
  for (const std::string& view : choice.withheld) {
    warning_printer(program)("left out the materialized view " + view +
                             ", which holds rows or columns that are left out: -t can name it");
  }
}

}  // namespace pgflume::tools
