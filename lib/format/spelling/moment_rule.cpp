#include <algorithm>
#include <array>

#include <pgflume/detail/layout.hpp>
#include <pgflume/detail/oids.hpp>

#include "base/ascii.hpp"
#include "base/remedy_text.hpp"
#include "format/spelling/column_rule.hpp"
#include "format/spelling/moment_spelling.hpp"
#include "types/families/iso_reader.hpp"

namespace pgflume::format {
namespace {

namespace oids = detail::oids;

struct zone_meaning {
  std::string_view abbreviation;
  std::string_view zone;
  int minutes_east;
};

// Abbreviations that large parts of the world use for different zones.
constexpr auto zone_meanings = std::to_array<zone_meaning>({
    {"ist", "asia/kolkata", 330},
    {"ist", "asia/calcutta", 330},
    {"ist", "asia/jerusalem", 120},
    {"ist", "europe/dublin", 60},
    {"cst", "america/chicago", -360},
    {"cst", "us/central", -360},
    {"cst", "america/mexico_city", -360},
    {"cst", "america/winnipeg", -360},
    {"cst", "asia/shanghai", 480},
    {"cst", "prc", 480},
    {"cst", "asia/taipei", 480},
    {"cst", "america/havana", -300},
});

// Eight bytes at a time: whether any from `start` on is a letter, or else is below `lowest`.
bool has_marks(input_field field, std::uint32_t start, char lowest) noexcept {
  constexpr std::uint64_t each = 0x0101'0101'0101'0101;
  constexpr std::uint64_t high = each * 0x80;
  for (std::uint32_t at = start; at < field.size; at += 8) {
    const auto word = detail::load_big_endian<std::uint64_t>(field.data + at);
    const std::uint32_t left = field.size - at;
    const std::uint64_t within = left >= 8 ? high : high << (64 - 8 * left);
    const std::uint64_t low = ~((word | high) - each * static_cast<std::uint8_t>(lowest));
    if (((word << 1 | low) & within) != 0) return true;
  }
  return false;
}

// A date that starts with its whole year and a hyphen means one thing under every DateStyle.
bool starts_with_year(std::string_view text) noexcept {
  return ascii::take_digits(text).size() >= 4 && text.size() >= 2 && text[0] == '-' &&
         ascii::is_digit(text[1]);
}

bool depends_on_the_day(std::string_view word) noexcept {
  return ascii::is_among(word, {"now", "today", "tomorrow", "yesterday"});
}

// The server takes the last four digits for a month and a day, or a fraction for a day of the year.
bool is_a_count(std::string_view text) noexcept {
  ascii::take_sign(text);
  const std::size_t digits = ascii::take_digits(text).size();
  if (digits > 8 || (digits == 7 && !text.starts_with('-'))) return true;
  return digits > 4 && ascii::take(text, '.') && !ascii::take_digits(text).empty() && text.empty();
}

// 20200105101500. As a count of milliseconds, it would lie centuries ahead.
bool spread_digits(std::string_view text, std::string& out) {
  if (text.size() != 14 || text.front() == '0' || !std::ranges::all_of(text, ascii::is_digit))
    return false;
  out = text;
  for (const auto& [at, mark] :
       {std::pair{12U, ':'}, {10U, ':'}, {8U, ' '}, {6U, '-'}, {4U, '-'}}) {
    out.insert(at, 1, mark);
  }
  types::iso_reader in{out};
  in.timestamp();
  return in.is_whole();
}

// SQL Server's 10:15:00:250, in which the last number counts milliseconds.
bool point_milliseconds(std::string_view text, std::string& out) {
  const std::size_t first = text.find(':');
  if (first == text.npos || text.size() < first + 8 || text[first + 3] != ':' ||
      text[first + 6] != ':')
    return false;
  std::string_view rest = text.substr(first + 7);
  if (ascii::take_digits(rest).size() != 3) return false;
  out = text;
  out[first + 6] = '.';
  return true;
}

// Dates, times and timestamps, and their zones.
class moment_rule final : public column_rule {
 public:
  moment_rule(const std::string& column, oid type, file_spelling& file)
      : column_rule(column, file),
        dates_(make_date_rule(column, file)),
        has_date_(type != oids::time && type != oids::timetz),
        has_clock_(type != oids::date),
        has_zone_(type == oids::timetz || type == oids::timestamptz) {}

  bool needs_look(input_field field) const noexcept override {
    if (field.size != 0 && field.data[field.size - 1] == 'Z') --field.size;
    if (must_keep_all() && (field.size > 10 || !has_date_)) return true;
    const char lowest = has_zone_ ? '\0' : '.';
    if (!has_date_) return has_marks(field, 0, lowest) || (field.size > 8 && field.data[8] == ':');
    if (field.size > 19 && field.data[19] == ':') return true;
    if (!starts_with_year(field.bytes())) return true;
    if (field.size <= 10) return field.size != 10 || field.data[7] != '-';
    return (field.data[10] != ' ' && field.data[10] != 'T') || has_marks(field, 11, lowest);
  }

  verdict look(std::string_view text, std::uint64_t line, std::string& result) override {
    text = ascii::trimmed(text);
    const bool is_changed = to_ascii_figures(text, file_, usual_) ||
                            (has_date_ && spread_digits(text, usual_)) ||
                            point_milliseconds(text, usual_);
    if (!is_changed) return look_at_usual(text, line, result);
    return or_rewritten(look_at_usual(usual_, line, result), usual_, result);
  }

 private:
  // A `date` or a `time` has room for only a half of a timestamp.
  bool must_keep_all() const noexcept {
    return file_.is_typed && !file_.round && has_date_ != has_clock_;
  }

  verdict check_fit(std::string_view text) const {
    if (has_clock_ ? !moment_.has_day() : moment_.is_midnight()) return verdict::unchanged;
    return refuse(text, message_text{has_clock_ ? " has a date" : " has a time"} +
                            " that the column would drop: to drop it, give " +
                            remedy_text("input.round", "true"));
  }

  verdict refuse_clock(std::string_view text) const {
    return refuse(text, text[10] == '-' && text[13] == '.'
                            ? " is a timestamp as DB2 writes it, which the server cannot read"
                            : " has marks in its time that the server cannot read");
  }

  verdict look_at_usual(std::string_view text, std::uint64_t line, std::string& result) {
    if (has_word(text, depends_on_the_day)) {
      return refuse(text, " would depend on when it is loaded: write the moment out");
    }
    if (has_date_ && is_a_count(text)) {
      return refuse(text, " is a number that could count seconds, milliseconds or days");
    }
    if (has_date_ && has_odd_clock(text)) return refuse_clock(text);
    const verdict day = has_date_ && !starts_with_year(text) ? dates_->look(text, line, dated_)
                                                             : verdict::unchanged;
    if (day != verdict::faulty &&
        moment_.read(day == verdict::normalized ? dated_ : text, has_date_)) {
      if (must_keep_all() && check_fit(text) == verdict::faulty) return verdict::faulty;
      const verdict zone = has_zone_ ? keep_zone(text, result) : drop_zone(text, result);
      if (zone != verdict::unchanged) return zone;
    }
    if (day == verdict::normalized) result = dated_;
    return day;
  }

  verdict keep_zone(std::string_view text, std::string& result) {
    const std::string_view zone = moment_.zone_name;
    if (!zone.empty() && moment_.offset) {
      return refuse(text,
                    " could be east or west of Greenwich: write its zone or its offset alone");
    }
    const bool is_settled = settle_abbreviation();
    if (!is_settled && std::ranges::any_of(zone_meanings, [&](const auto& each) {
          return ascii::is_word(zone, each.abbreviation);
        })) {
      return refuse(text,
                    ascii::is_word(zone, "ist")
                        ? " could be in India, Israel or Ireland: set PGTZ to Asia/Kolkata, "
                          "Asia/Jerusalem or Europe/Dublin"
                        : " could be in North America, China or Cuba: set PGTZ to America/Chicago, "
                          "Asia/Shanghai or America/Havana");
    }
    if (!is_settled && !moment_.misleads) return verdict::unchanged;
    moment_.write(result);
    return verdict::normalized;
  }

  verdict drop_zone(std::string_view text, std::string& result) {
    settle_abbreviation();
    const bool is_named = !moment_.zone_name.empty();
    const bool agrees = (!is_named && moment_.offset.value_or(0) == 0) ||
                        (!has_clock_ && (!moment_.has_clock() || !moment_.may_change_day()));
    if (agrees || file_.offsets == offset_handling::keep_clock) {
      if (!moment_.misleads) return verdict::unchanged;
      moment_.write(result);
      return verdict::normalized;
    }
    // Only the server knows what a zone's name stands for.
    if (is_named || !moment_.write_in_utc(result)) {
      return refuse(
          text,
          " has a time zone that the column would drop, and cannot be turned into UTC here: give " +
              remedy_text("input.offsets", "keep_clock") + " to keep the time as it is written");
    }
    if (file_.offsets) return verdict::normalized;
    return refuse(text, " has an offset that the column cannot hold: give " +
                            remedy_text("input.offsets", "keep_clock") +
                            " to keep the time as it is written, or " +
                            remedy_text("input.offsets", "to_utc"));
  }

  // The session's own zone says what its abbreviation means.
  bool settle_abbreviation() noexcept {
    const auto* const meant = std::ranges::find_if(zone_meanings, [&](const zone_meaning& each) {
      return ascii::is_word(moment_.zone_name, each.abbreviation) &&
             ascii::is_word(file_.settings.time_zone, each.zone);
    });
    if (meant == zone_meanings.end() || moment_.offset) return false;
    moment_.zone_name = {};
    moment_.offset = meant->minutes_east * 60;
    return true;
  }

  owned_rule dates_;
  bool has_date_;
  bool has_clock_;
  bool has_zone_;
  std::string usual_;
  std::string dated_;
  moment_spelling moment_;
};

}  // namespace

bool is_moment(oid type) noexcept {
  return type == oids::date || type == oids::timestamp || type == oids::timestamptz ||
         type == oids::time || type == oids::timetz;
}

owned_rule make_moment_rule(const std::string& column, oid type, file_spelling& file) {
  return std::make_unique<moment_rule>(column, type, file);
}

}  // namespace pgflume::format
