#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <pgflume/column.hpp>

#include "session/settings.hpp"
#include "wire/message.hpp"

namespace pgflume::session {

/// Reads RowDescriptions. A service sees the same ones again and again, and for a small result,
/// making its columns would be a third of the work.
class recent_columns {
 public:
  /// `formats` replace those of the message.
  std::shared_ptr<const column_list> read(wire::message description, const settings& reported,
                                          std::span<const wire_format> formats,
                                          const std::shared_ptr<const detail::user_types>& types);

 private:
  struct entry {
    bool is_for(std::string_view body, std::span<const wire_format> wanted) const noexcept;

    std::string description;
    std::vector<wire_format> formats;
    std::shared_ptr<const column_list> columns;
  };

  /// By the hash of the description. A collision only replaces an entry.
  std::unordered_map<std::size_t, entry> entries_;
  entry* last_ = nullptr;
  std::size_t settings_changes_ = 0;
};

}  // namespace pgflume::session
