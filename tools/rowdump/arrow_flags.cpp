#include "rowdump/arrow_flags.hpp"

#include <cstdio>

#include "common/flag_values.hpp"
#include "rowdump/options.hpp"

namespace pgflume::tools {

arrow_cast parse_cast(const std::string& given) {
  if (const std::size_t equals = given.rfind('='); equals != std::string::npos) {
    arrow_cast cast{given.substr(0, equals)};
    const std::string type = given.substr(equals + 1);
    if (type == "text") return cast;
    cast.type = type == "double" ? arrow_cast_type::float64 : arrow_cast_type::decimal;
    if (type == "double") return cast;
    int used = 0;
    const int numbers =
        std::sscanf(type.c_str(), "decimal(%3d,%3d)%n", &cast.precision, &cast.scale, &used);
    if (numbers == 2 && used == std::ssize(type)) return cast;
  }
  throw mistake{"--cast is COLUMN=text, COLUMN=double or COLUMN=decimal(P,S), not \"" + given +
                '"'};
}

void check_arrow_flags(const dump_options& options) {
  const export_options& each = options.job.each;
  if (!is_columnar(each.output.format)) {
    if (options.arrow.options.casts.empty()) return;
    throw mistake{"--cast is only for Arrow and Parquet: cast the column in the SQL"};
  }
  if (each.wire != wire_mode::automatic || each.fetch != fetch_mode::zero_copy) {
    throw mistake{"--wire, -f and -s are not for Arrow or Parquet: leave them out"};
  }
  if (options.inner_packing == compression::gzip && each.output.format != file_format::parquet) {
    throw mistake{"Arrow files have no gzip: use --compress zstd"};
  }
}

}  // namespace pgflume::tools
