#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include <pgflume/column.hpp>

#include "session/settings.hpp"
#include "wire/message.hpp"

namespace pgflume::session {

/// Reads RowDescriptions. A service sees the same few again and again, and for a small result,
/// making its columns would be a third of the work.
class recent_columns {
 public:
  /// `formats` replace those of the message.
  std::shared_ptr<const column_list> read(wire::message description, const settings& reported,
                                          std::span<const wire_format> formats,
                                          const std::shared_ptr<const detail::user_types>& types);

 private:
  struct slot {
    std::string key;
    std::size_t settings_changes = 0;
    std::shared_ptr<const column_list> columns;
  };

  std::array<slot, 64> slots_;
  std::string key_;
};

}  // namespace pgflume::session
