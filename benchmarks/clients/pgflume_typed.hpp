#pragma once

// The callbacks through whose signatures pgflume decodes every column.

#include <pgflume/types.hpp>

#include "typed_values.hpp"

namespace bench {

auto event_reader(auto& digest) {
  return [&digest](std::int64_t id, pgflume::uuid device, instant at, double lat,
                   std::optional<double> lon, bool ok, std::string_view kind) {
    add_row(digest, id, device.octets, at, lat, lon, ok, kind);
  };
}

auto line_item_reader(auto& digest) {
  using pgflume::decimal;
  using std::int32_t;
  using std::string_view;
  return [&digest](std::int64_t order, int32_t part, int32_t supplier, int32_t line,
                   const decimal& quantity, const decimal& price, const decimal& discount,
                   const decimal& tax, string_view flag, string_view status, date shipped,
                   date committed, date received, string_view instruction, string_view mode,
                   string_view comment) {
    add_row(digest, order, part, supplier, line, quantity.to_units(2), price.to_units(2),
            discount.to_units(2), tax.to_units(2), flag, status, shipped, committed, received,
            instruction, mode, comment);
  };
}

}  // namespace bench
