#include "session/recent_columns.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "wire/backend.hpp"

namespace pgflume::session {
namespace {

detail::date_text date_text_under(const settings& reported) noexcept {
  return reported.get("DateStyle").value_or("").starts_with("ISO") &&
                 reported.get("IntervalStyle") != "sql_standard"
             ? detail::date_text::portable
             : detail::date_text::depends_on_settings;
}

}  // namespace

std::shared_ptr<const column_list> recent_columns::read(
    wire::message description, const settings& reported, std::span<const wire_format> formats,
    const std::shared_ptr<const detail::user_types>& types) {
  const auto parse = [&] {
    return detail::make_shared_columns(
        wire::parse_columns(description, reported.get("client_encoding").value_or(""), formats,
                            types),
        date_text_under(reported));
  };
  constexpr std::size_t largest_kept = 1024;
  if (types || description.body.size() + formats.size() > largest_kept) return parse();

  constexpr std::size_t most_kept = 256;
  if (std::exchange(settings_changes_, reported.changes()) != reported.changes() ||
      entries_.size() > most_kept) {
    last_ = nullptr;
    entries_.clear();
  }
  if (last_ != nullptr && last_->is_for(description.body, formats)) return last_->columns;
  last_ = &entries_[std::hash<std::string_view>{}(description.body)];
  if (!last_->is_for(description.body, formats)) {
    *last_ = {std::string{description.body}, {formats.begin(), formats.end()}, parse()};
  }
  return last_->columns;
}

bool recent_columns::entry::is_for(std::string_view body,
                                   std::span<const wire_format> wanted) const noexcept {
  return columns && description == body && std::ranges::equal(formats, wanted);
}

}  // namespace pgflume::session
