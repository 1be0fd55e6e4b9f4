#include "session/recent_columns.hpp"

#include <functional>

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

  key_.clear();
  for (const wire_format each : formats) key_ += each == wire_format::text ? 't' : 'b';
  key_.append(1, ':').append(description.body);
  slot& kept = slots_[std::hash<std::string>{}(key_) % slots_.size()];
  if (kept.key != key_ || kept.settings_changes != reported.changes()) {
    kept = {key_, reported.changes(), parse()};
  }
  return kept.columns;
}

}  // namespace pgflume::session
