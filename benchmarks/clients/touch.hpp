#pragma once

#include <pgflume/row_view.hpp>

namespace bench {

/// Feeds every field of a row to a digest.
void touch(pgflume::row_view row, auto& digest) {
  for (const pgflume::field_view field : row) {
    if (field.is_null()) {
      digest.add_null();
    } else {
      digest.add_field(field.bytes());
    }
  }
  digest.end_row();
}

}  // namespace bench
