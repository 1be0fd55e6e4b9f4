// Sorts a column's values into kinds, by the rules that the load will read them with.
#include "format/read/type_guess.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <span>
#include <utility>

#include <pgflume/detail/oids.hpp>

#include "base/ascii.hpp"
#include "base/remedy_text.hpp"
#include "format/read/text_encoding.hpp"
#include "format/spelling/amount_spelling.hpp"
#include "types/families/iso_reader.hpp"

namespace pgflume::format {
namespace {

using enum value_kind;

constexpr auto type_names =
    std::to_array<std::string_view>({"text", "boolean", "integer", "bigint", "numeric", "date",
                                     "time", "timestamp", "timestamptz", "uuid", "text", "jsonb"});

std::string_view name_of(value_kind kind) noexcept {
  return type_names[static_cast<std::size_t>(kind)];
}

bool is_number(value_kind kind) noexcept { return kind >= integer && kind <= numeric; }

value_kind kind_of_whole_number(std::string_view digits) noexcept {
  std::int64_t number = 0;
  if (std::from_chars(digits.begin(), digits.end(), number).ec != std::errc{}) return numeric;
  return std::in_range<std::int32_t>(number) ? integer : bigint;
}

// Without its sign, an exponent is as likely a code such as 0E8.
value_kind kind_of_number(std::string_view written, bool is_json) noexcept {
  std::string_view rest = written;
  constexpr std::size_t longest = 1000;
  if (rest.size() > longest) return text;
  const bool is_negative = ascii::take(rest, '-');
  const std::string_view whole = ascii::take_digits(rest);
  if (whole.size() > 1 && whole.front() == '0') return text;
  const bool has_point = ascii::take(rest, '.');
  const std::string_view decimals = has_point ? ascii::take_digits(rest) : std::string_view{};
  if (has_point ? decimals.empty() : whole.empty()) return text;
  // None of these types has a negative zero.
  if (is_negative && (whole.empty() || whole == "0") &&
      decimals.find_first_not_of('0') == decimals.npos) {
    return text;
  }
  if (rest.empty() && !has_point) return kind_of_whole_number(written);
  if (ascii::take(rest, 'e') || ascii::take(rest, 'E')) {
    const bool has_sign = ascii::take(rest, '+') || ascii::take(rest, '-');
    const std::size_t digits = ascii::take_digits(rest).size();
    if ((!has_sign && !has_point && !is_json) || digits == 0 || digits > 3) return text;
  }
  return rest.empty() ? numeric : text;
}

value_kind kind_of_moment(std::string_view written) noexcept {
  types::iso_reader in{written};
  in.timestamp();
  if (in.is_whole()) return written.size() == 10 ? date : timestamp;
  in.offset();
  return in.is_whole() ? timestamptz : text;
}

bool is_nan(std::string_view written) noexcept {
  return written == "NaN" || written == "Infinity" || written == "-Infinity";
}

// The server also reads an hour of one digit, AM or PM, and a zone after a space.
value_kind kind_of_loose_moment(std::string_view rest) {
  std::string iso{rest.substr(0, 10)};
  rest.remove_prefix(iso.size());
  if (rest.empty()) return kind_of_moment(iso);
  const bool has_space = ascii::take(rest, ' ');
  if (!ascii::take(rest, 'T') && !has_space) return text;
  const std::string_view hour = ascii::take_digits(rest);
  if (hour.size() > 2 || !rest.starts_with(':')) return text;
  iso.append(hour.size() == 1 ? " 0" : " ").append(hour);
  iso += ascii::take_while(
      rest, [](char byte) { return ascii::is_digit(byte) || byte == ':' || byte == '.'; });
  ascii::take(rest, ' ');
  if (ascii::is_among(rest.substr(0, 2), {"am", "pm"})) {
    rest.remove_prefix(2);
    if (ascii::value_of(hour) > 12 || (!ascii::take(rest, ' ') && !rest.empty())) return text;
  }
  if (!rest.empty() && ascii::is_digit(rest.front())) return text;
  return kind_of_moment(iso.append(ascii::is_among(rest, {"utc", "gmt"}) ? "Z" : rest));
}

// No date, and no number that people group, is longer.
constexpr std::size_t longest_spelling = 80;

}  // namespace

value_kind kind_of_value(std::string_view written) noexcept {
  const std::size_t size = written.size();
  if (size == 36 && written[8] == '-' && written[13] == '-') {
    std::array<char, 64> bytes;
    return types::read_uuid(written, bytes.data()) != nullptr ? uuid : text;
  }
  if (size == 0) return text;
  if (ascii::is_letter(written.front())) {
    return written == "t" || written == "f" || ascii::is_among(written, {"true", "false"}) ? boolean
                                                                                           : text;
  }
  if (size >= 10 && written[4] == '-' && written[7] == '-') return kind_of_moment(written);
  if (size < 8 || written[2] != ':') return kind_of_number(written, false);
  types::iso_reader in{written};
  in.time();
  return in.is_whole() ? time : text;
}

bool is_null_word(std::string_view written) noexcept {
  constexpr auto words = std::to_array<std::string_view>(
      {"NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "\\N", "-", "#DIV/0!", "#VALUE!",
       "#REF!", "#NUM!", "#NAME?", "#NULL!"});
  return std::ranges::find(words, written) != words.end();
}

void type_guess::count(tally& sort, std::string_view written, std::uint64_t line) {
  if (sort.count++ == 0) sort = {1, total_, {std::string{written.substr(0, 100)}, line}};
  ++total_;
}

void type_guess::add(value_kind next, std::string_view written, std::uint64_t line) {
  if (next == none) return;
  if (is_number(next)) widest_number_ = std::max(widest_number_, std::exchange(next, numeric));
  count(kinds_[static_cast<std::size_t>(next)], written, line);
}

const type_guess::tally& type_guess::tally_of(value_kind kind) const noexcept {
  return kinds_[static_cast<std::size_t>(kind)];
}

// Gives `none` for a number that it has counted among those that need an option. Without one,
// `1,2` may as well be a list, so it stays text.
value_kind type_guess::as_number(std::string_view written, std::uint64_t line, value_kind plain,
                                 const file_spelling& file) {
  if (file.decimals) {
    const bool is_read =
        !written.starts_with('+') && read_number(written, *file.decimals, file.encoding, plain_);
    return is_read ? kind_of_number(plain_, false) : text;
  }
  if (plain != text) {
    if (plain != numeric || has_sure_point_ || written.find('.') == written.npos) return plain;
    has_sure_point_ = !read_number(written, decimal_mark::comma, file.encoding, other_);
    if (!doubtful_point_) doubtful_point_ = {std::string{written}, line};
    return plain;
  }
  if (written.find(',') == written.npos && std::ranges::count(written, '.') < 2) return text;
  const amount_spelling amount{written, file.encoding};
  if (!amount.is_valid) return text;
  const bool point = read_number(amount.number, decimal_mark::point, file.encoding, plain_);
  const bool comma = read_number(amount.number, decimal_mark::comma, file.encoding, other_);
  if (!point && !comma) return text;
  if (!point && !decimal_comma_) decimal_comma_ = {std::string{written}, line};
  count(amount.number == written ? other_numbers_ : amounts_, written, line);
  return none;
}

// Gives the kind of what the load's own rule makes of the value.
value_kind type_guess::as_moment(std::string_view written, file_spelling& file) {
  const verdict found =
      make_moment_rule({}, detail::oids::timestamptz, file)->look(written, 0, plain_);
  if (found == verdict::faulty) return text;
  return kind_of_loose_moment(found == verdict::normalized ? plain_ : written);
}

value_kind type_guess::as_people_mean(std::string_view written, std::uint64_t line,
                                      file_spelling& file) {
  value_kind kind = kind_of_value(written);
  if (file.is_literal || (kind != text && !is_number(kind))) return kind;
  const bool is_plain = kind != text;
  const auto digits = is_plain || written.size() > longest_spelling
                          ? 0
                          : std::ranges::count_if(written, ascii::is_digit);
  if (!file.is_json && (is_plain || digits != 0)) kind = as_number(written, line, kind, file);
  // Digits alone are a code. In a column of mostly words, a date would not even change the note.
  constexpr std::uint64_t patience = 100;
  if (kind != text || digits < 4 || digits == std::ssize(written) ||
      2 * tally_of(text).count > total_ + patience) {
    return kind;
  }
  if (file.dates) return as_moment(written, file);
  // Each trial starts afresh, so that no other value has a say in how this one is read.
  const auto kind_in = [&](std::optional<date_order> order) {
    file_spelling trial{.encoding = file.encoding, .dates = order};
    return as_moment(written, trial);
  };
  kind = kind_of_loose_moment(written);
  if (kind != text) return kind;
  // The column is text either way, and a long run of such dates has settled its note.
  if (other_dates_.count < patience && kind_in(date_order::day_month_year) == text &&
      kind_in(date_order::month_day_year) == text) {
    return text;
  }
  count(other_dates_, written, line);
  return none;
}

void type_guess::see_text(std::string_view written, std::uint64_t line, file_spelling& file) {
  // A load makes empty text NULL in all the other types.
  if (written.empty()) return;
  const value_kind next = as_people_mean(written, line, file);
  if (next == text && is_nan(written)) return count(nans_, written, line);
  if (next == text && is_null_word(written)) return count(null_words_, written, line);
  add(next, written, line);
}

void type_guess::see_json(std::string_view written, std::uint64_t line, file_spelling& file) {
  const char first = written.front();
  if (first == '{' || first == '[' || first == 'n') return add(json, written, line);
  if (first == 't' || first == 'f') return add(boolean, written, line);
  if (first != '"')
    return add(is_nan(written) ? numeric : kind_of_number(written, true), written, line);
  // JSON has numbers and booleans of its own.
  const std::string_view inside = written.substr(1, written.size() - 2);
  const value_kind next = as_people_mean(inside, line, file);
  add(next != none && next <= numeric ? text : next, inside, line);
}

value_kind type_guess::common_kind() const noexcept {
  if (tally_of(json).count != 0) return json;
  const std::uint64_t numbers = tally_of(numeric).count;
  if (numbers != 0 && numbers + nans_.count == total_)
    return nans_.count != 0 ? numeric : widest_number_;
  const auto* const only = std::ranges::find(kinds_, total_, &tally::count);
  return only != kinds_.end() ? static_cast<value_kind>(only - kinds_.begin()) : text;
}

std::string_view type_guess::type_name() const noexcept { return name_of(common_kind()); }

std::optional<witness> type_guess::take_doubtful_point() {
  return common_kind() == numeric && !has_sure_point_ ? std::exchange(doubtful_point_, {})
                                                      : std::nullopt;
}

std::optional<witness> type_guess::take_decimal_comma() {
  const std::uint64_t numbers = tally_of(numeric).count + other_numbers_.count + amounts_.count;
  std::optional<witness> first = std::exchange(decimal_comma_, {});
  return 2 * numbers >= total_ - null_words_.count ? first : std::nullopt;
}

// The note depends on how many values are of each sort, and not on their order.
message_text type_guess::remark(const std::string& column) const {
  if (common_kind() != text) return {};
  const auto typed = std::span{kinds_}.first(static_cast<std::size_t>(text));
  const tally& usual = *std::ranges::max_element(typed, {}, &tally::count);
  const auto kind = static_cast<value_kind>(&usual - kinds_.data());
  std::string start = "the column " + shown(column) + " is text";
  if (kind != none) start.append(", not ").append(name_of(kind == numeric ? widest_number_ : kind));
  const auto blame = [&](const tally& sort) {
    return start + ", for " + shown(sort.first.text) + " on line " +
           std::to_string(sort.first.line);
  };
  const auto is_most = [&](std::uint64_t some) {
    return some != 0 && 2 * some >= total_ - null_words_.count - nans_.count;
  };
  if (other_numbers_.count != 0 && is_most(other_numbers_.count + usual.count)) {
    return blame(other_numbers_) + ": if it is a number, give " +
           remedy_choice("input.decimals", "comma", "point");
  }
  if (other_dates_.count != 0 && is_most(other_dates_.count + usual.count)) {
    return blame(other_dates_) + ": if it is a date, give " +
           remedy_choice("input.dates", "day_month_year", "month_day_year");
  }
  if (!is_most(usual.count)) return {};
  const tally* misfit = nullptr;
  const auto consider = [&](const tally& sort) {
    if (&sort != &usual && sort.count != 0 && (!misfit || sort.position < misfit->position))
      misfit = &sort;
  };
  std::ranges::for_each(kinds_, consider);
  consider(amounts_);
  if (kind != numeric) consider(nans_);
  if (misfit != nullptr) return blame(*misfit);
  return blame(null_words_) + ": if that stands for NULL, give " +
         remedy_text("input.more_nulls", null_words_.first.text + ':' + column);
}

}  // namespace pgflume::format
