#pragma once

#include <string>

#include <pgflume/arrow_options.hpp>

namespace pgflume::tools {

struct dump_options;

/// Reads COLUMN=TYPE. Throws `mistake`.
arrow_cast parse_cast(const std::string& given);

/// Throws `mistake` for a flag that is only for Arrow and Parquet, or only for other formats.
void check_arrow_flags(const dump_options& options);

}  // namespace pgflume::tools
