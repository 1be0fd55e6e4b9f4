#pragma once

// What the loading clients share. Each reads a sample of its table into C++ values, and writes that
// `--repeat` times into an empty table of the same shape.

#include <cstdint>
#include <iostream>
#include <string>

#include "typed_values.hpp"

namespace bench {

inline constexpr const char* load_target = "copied";

inline std::string sample_sql(const job& work) { return work.sql + " limit 5000"; }

inline std::string emptying_sql(const job& work) {
  return std::string{"drop table if exists "} + load_target + "; create table " + load_target +
         " as " + work.sql + " with no data";
}

inline void report_rows(std::uint64_t rows) { std::cout << R"({"rows": )" << rows << "}\n"; }

}  // namespace bench
