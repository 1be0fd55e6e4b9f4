// Tells whether a column's type would keep a value exactly. The server rounds or cuts in silence.
#include "format/spelling/narrowing.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include <pgflume/codecs/interval.hpp>
#include <pgflume/error.hpp>

#include "base/ascii.hpp"
#include "types/containers/printer.hpp"

namespace pgflume::format {
namespace {

namespace oids = detail::oids;

constexpr const char* might_round =
    "might be rounded in this column, which only the IntervalStyle postgres would show";

// The clock of a time or a timestamp, in any DateStyle, from its hours to its last decimal.
std::string_view clock_in(std::string_view text) {
  const std::size_t colon = text.find(':');
  if (colon == text.npos) return {};
  text.remove_prefix(text.substr(0, colon).find_last_not_of("0123456789") + 1);
  return text.substr(0, text.find_first_not_of("0123456789:."));
}

// An offset or a zone's name follows the clock, or in the DateStyle Postgres the year.
bool has_zone(std::string_view text) {
  const std::string_view clock = clock_in(text);
  if (text.ends_with(" BC")) text.remove_suffix(3);
  return !clock.empty() &&
         std::string_view{clock.end(), text.end()}.find_first_not_of(" 0123456789") != text.npos;
}

class loss_rule final : public column_rule {
 public:
  /// `zones` looks first at each value that has a zone. Either it or `test` may be null.
  loss_rule(const std::string& column, loss_test test, owned_rule zones, file_spelling& file)
      : column_rule(column, file), test_(std::move(test)), zones_(std::move(zones)) {}

  verdict look(std::string_view text, std::uint64_t line, std::string& result) override {
    const verdict found =
        zones_ && has_zone(text) ? zones_->look(text, line, result) : verdict::unchanged;
    if (found == verdict::faulty || !test_) return found;
    const char* const why = test_(found == verdict::normalized ? result : text);
    return why == nullptr ? found : refuse(text, " " + with_rounding_remedy(why));
  }

 private:
  loss_test test_;
  owned_rule zones_;
};

// The server refuses a fraction itself, but it also refuses 1.00.
class whole_number_rule final : public column_rule {
 public:
  whole_number_rule(const table_column& column, bool is_float, file_spelling& file)
      : column_rule(column.name, file), is_float_(is_float) {}

  verdict look(std::string_view text, std::uint64_t /*line*/, std::string& result) override {
    if (!file_.round && has_more_decimals(text, 0))
      return refuse(text, " " + with_rounding_remedy(would_round));
    const std::optional<std::int64_t> number = round_to_integer(text, is_float_);
    if (!number) return verdict::unchanged;
    result = std::to_string(*number);
    return result == text ? verdict::unchanged : verdict::normalized;
  }

 private:
  bool is_float_;
};

// Shows `inner` the text of a binary value. Without `inner`, that text takes the value's place.
class printing_rule final : public column_rule {
 public:
  printing_rule(const table_column& column, const types::type_tree& type, owned_rule inner,
                file_spelling& file)
      : column_rule(column.name, file),
        printer_(types::portable_printer(type, file.settings.server_version)),
        inner_(std::move(inner)) {}

  verdict look(std::string_view binary, std::uint64_t line, std::string& result) override {
    const std::optional<std::string> text = printer_.text_of(binary);
    if (!text) return refuse("(binary)", " is no value of its type");
    if (inner_) return inner_->look(*text, line, result);
    result = *text;
    return verdict::normalized;
  }

 private:
  types::printer printer_;
  owned_rule inner_;
};

// `Exact` is the type that holds the source's values, or void if those are decimal.
template <class Float, class Exact>
const char* float_loss(std::string_view text) {
  const char* const end = text.data() + text.size();
  Float value = 0;
  if (std::from_chars(text.data(), end, value).ec != std::errc{} || text == "NaN") return nullptr;
  if constexpr (std::is_void_v<Exact>) {
    return has_digits_of(value, text) ? nullptr : would_round;
  } else {
    Exact exact = 0;
    std::from_chars(text.data(), end, exact);
    return exact == value ? nullptr : would_round;
  }
}

// The server does not always print a float's shortest digits: its 1e23 is 9.999999999999999e+22. So
// a value that may come from this very type also passes if the float rounds to the digits given.
template <class Float>
const char* unknown_float_loss(std::string_view text) {
  if (float_loss<Float, void>(text) == nullptr) return nullptr;
  const std::string given = significant_digits(types::numeric::read_number(text).value());
  if (given.size() > std::numeric_limits<Float>::max_digits10) return would_round;
  Float value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return has_digits_of(value, text, static_cast<int>(given.size()) - 1) ? nullptr : would_round;
}

const char* interval_loss(std::string_view text, std::int32_t modifier) try {
  if (text.ends_with("infinity")) return nullptr;
  return fits_modifier(codec<interval>::from_text(text), modifier) ? nullptr : would_round;
} catch (const error&) {
  return might_round;
}

/// What the name of the source's type, or of its elements' type, says of its values.
struct source_values {
  // A type that is not known may have any number of decimals.
  int most_decimals() const {
    const std::size_t end = name.find(')');
    const bool is_time = name.starts_with("time") || name.starts_with("tsrange") || has_zone;
    int decimals = is_integer || name == "date" ? 0 : is_time ? 6 : INT32_MAX;
    if (end != name.npos && (name.starts_with("numeric(") || name.starts_with("time")))
      std::from_chars(&name[name.find_last_of("(,") + 1], &name[end], decimals);
    return decimals;
  }

  std::string_view name;
  /// The values are of a user's type, which each database defines in its own way, or lie inside
  /// one.
  bool is_unknown = false;
  bool is_integer = name == "smallint" || name == "integer" || name == "bigint";
  bool has_zone = name.ends_with(" with time zone") || name.starts_with("tstz");
};

// Says whether this is the name of a built-in type of numbers, times or text.
bool is_built_in(std::string_view name) {
  return ascii::is_among(name.substr(0, name.find_first_of(" (")),
                         {"smallint", "integer", "bigint", "numeric", "real", "double", "money",
                          "date", "time", "timestamp", "interval", "text", "character", "int4range",
                          "int8range", "numrange", "daterange", "tsrange", "tstzrange"});
}

loss_test number_test(const types::type_tree& type, const source_values& source, int money_scale) {
  if (type.scalar == oids::numeric || type.scalar == oids::money) {
    const int scale = type.scalar == oids::money ? money_scale
                      : type.modifier >= 4       ? types::numeric::limits{type.modifier}.scale
                                                 : INT32_MAX;
    if (source.most_decimals() <= scale) return {};
    return [=](std::string_view text) {
      return has_more_decimals(text, scale) ? would_round : nullptr;
    };
  }
  if (types::family_of(type.scalar) != types::family::floating || source.name == "real") return {};
  const bool is_real = type.scalar == oids::float4;
  if (source.is_unknown) return is_real ? unknown_float_loss<float> : unknown_float_loss<double>;
  if (source.is_integer)
    return is_real ? float_loss<float, long double> : float_loss<double, long double>;
  if (source.name != "double precision")
    return is_real ? float_loss<float, void> : float_loss<double, void>;
  return is_real ? float_loss<float, double> : nullptr;
}

loss_test time_test(const types::type_tree& type, const source_values& source) {
  const std::int32_t modifier = type.modifier;
  if (type.scalar == oids::interval) {
    if (modifier < 0) return {};
    return [=](std::string_view text) { return interval_loss(text, modifier); };
  }
  if (type.scalar == oids::date) {
    if (source.name.starts_with("date")) return {};
    return [](std::string_view text) {
      return clock_in(text).find_first_of("123456789") != text.npos ? would_drop_time : nullptr;
    };
  }
  const bool is_clock = type.scalar == oids::time || type.scalar == oids::timetz;
  const bool may_drop_date =
      is_clock && (source.name.starts_with("timestamp") || source.is_unknown);
  const int decimals = modifier < 0 ? 6 : modifier;
  if (source.most_decimals() <= decimals && !may_drop_date) return {};
  return [=](std::string_view text) {
    const std::string_view clock = clock_in(text);
    if (may_drop_date && clock.data() != text.data() && !clock.empty()) return would_drop_date;
    return has_more_decimals(clock.substr(clock.rfind(':') + 1), decimals) ? would_round : nullptr;
  };
}

loss_test scalar_test(const types::type_tree& type, const source_values& source, int money_scale) {
  return is_moment(type.scalar) || type.scalar == oids::interval
             ? time_test(type, source)
             : number_test(type, source, money_scale);
}

// Gives an array's element or a range's bound, and null for any other type.
const types::type_tree* contained_type(const types::type_tree& type) {
  using enum types::type_tree::kind;
  if (type.shape == multirange) return type.parts[0].parts.data();
  return type.shape == array || type.shape == range ? type.parts.data() : nullptr;
}

owned_rule narrowing_rule(const table_column& column, const types::type_tree& type,
                          const source_values& source, file_spelling& file) {
  if (const types::type_tree* const part = contained_type(type)) {
    // NOLINTNEXTLINE(*.NewDeleteLeaks): the analyzer loses track of the unique_ptr.
    return make_container_rule(type.shape, narrowing_rule(column, *part, source, file), file);
  }
  if (type.shape == types::type_tree::kind::composite) {
    std::vector<owned_rule> attributes;
    for (const types::type_tree& each : type.parts)
      attributes.push_back(narrowing_rule(column, each, {.name = {}, .is_unknown = true}, file));
    return make_container_rule(type.shape, std::move(attributes), file);
  }
  const oid id = type.scalar;
  // An enum counts as a name, but the server refuses any text that is not a label.
  if (id == oids::name || id == oids::char_type)
    return column.category == 'E' ? nullptr : rule_for(column.name, id, file);
  if (types::family_of(id) == types::family::integer && !source.is_integer)
    return std::make_unique<whole_number_rule>(
        column, source.name == "real" || source.name == "double precision", file);
  const bool drops_zone = (source.has_zone || source.is_unknown) &&
                          (id == oids::date || id == oids::time || id == oids::timestamp);
  owned_rule zones = drops_zone ? make_moment_rule(column.name, id, file) : nullptr;
  loss_test test = file.round ? nullptr : scalar_test(type, source, money_scale_of(file.settings));
  if (!test && !zones) return nullptr;
  return std::make_unique<loss_rule>(column.name, std::move(test), std::move(zones), file);
}

// A binary value has its column's own type, so only a modifier can change it. All other parts pass
// for `bytea`, which the client can print whatever they hold.
types::type_tree with_only_rounding_parts(types::type_tree type) {
  for (types::type_tree& each : type.parts) each = with_only_rounding_parts(std::move(each));
  const bool is_container = !type.parts.empty() && type.shape != types::type_tree::kind::embedding;
  const bool may_round =
      type.scalar == oids::numeric || type.scalar == oids::interval || is_moment(type.scalar);
  if (is_container || (may_round && type.modifier >= 0)) return type;
  return {.declared = type.declared, .scalar = oids::bytea};
}

}  // namespace

message_text with_rounding_remedy(const message_text& why) {
  for (const char* const loss : {would_round, would_drop_time, would_drop_date, might_round}) {
    if (why.text() == loss)
      return why + ": to allow that, give " + remedy_text("input.round", "true");
  }
  return why;
}

loss_test make_text_loss_test(const types::type_tree& type, std::string_view source_type,
                              int money_scale) {
  if (source_type.ends_with("[]")) source_type.remove_suffix(2);
  const types::type_tree* const part = contained_type(type);
  // The rule for the spelling of dates refuses a time of day.
  if (type.scalar == oids::date) return {};
  if (part == nullptr) return scalar_test(type, {source_type}, money_scale);
  loss_test each = make_text_loss_test(*part, source_type, money_scale);
  if (!each) return {};
  return [each = std::move(each), kind = type.shape](std::string_view text) {
    file_spelling file;
    const char* why = nullptr;
    std::string unchanged;
    const auto test = [&](std::string_view part_text) { return why = each(part_text); };
    make_container_rule(kind, std::make_unique<loss_rule>("", test, nullptr, file), file)
        ->look(text, 0, unchanged);
    return why;
  };
}

std::optional<std::int64_t> round_to_integer(std::string_view number, bool is_float) {
  const auto read = types::numeric::read_number(number);
  if (!read) return std::nullopt;
  if (read->digits.empty() || read->magnitude < 0) return 0;
  if (read->magnitude > 19) return std::nullopt;
  const std::string digits = significant_digits(*read);
  const auto whole = static_cast<std::size_t>(read->magnitude);
  std::uint64_t size = 0;
  for (std::size_t at = 0; at < whole; ++at)
    size = size * 10 + (at < digits.size() ? static_cast<unsigned>(digits[at] - '0') : 0);
  const std::string_view fraction = std::string_view{digits}.substr(std::min(whole, digits.size()));
  if (fraction > "5" || (fraction == "5" && (!is_float || size % 2 != 0))) ++size;
  const bool is_negative = read->sign == types::numeric::minus;
  if (size > std::uint64_t{INT64_MAX} + (is_negative ? 1 : 0)) return std::nullopt;
  return static_cast<std::int64_t>(is_negative ? 0 - size : size);
}

std::string significant_digits(const types::numeric::written_number& number) {
  std::string digits{number.digits};
  std::erase(digits, '.');
  return digits.erase(digits.find_last_not_of('0') + 1);
}

bool has_more_decimals(std::string_view number, int scale) {
  const auto read = types::numeric::read_number(number);
  return read && !read->digits.empty() &&
         std::ssize(significant_digits(*read)) - read->magnitude > scale;
}

std::int64_t step_of(std::int32_t precision) noexcept {
  std::int64_t step = 1;
  for (; precision >= 0 && precision < 6; ++precision) step *= 10;
  return step;
}

// The modifier's upper half has a bit for each field that is kept. Smaller fields are cut off.
bool fits_modifier(const interval& value, std::int32_t modifier) noexcept {
  if (modifier < 0) return true;
  const auto keeps = [&](int bit) { return (modifier >> (16 + bit) & 1) != 0; };
  if (keeps(12)) return value.microseconds % step_of(modifier & 0xffff) == 0;
  if (keeps(11)) return value.microseconds % 60'000'000 == 0;
  if (keeps(10)) return value.microseconds % 3'600'000'000 == 0;
  return value.microseconds == 0 &&
         (keeps(3) || (value.days == 0 && (keeps(1) || value.months % 12 == 0)));
}

owned_rule make_copy_rule(const table_column& column, bool is_binary, file_spelling& file) {
  std::string_view source_type = column.source_type;
  if (is_binary && column.shape.is_of_vectors())
    return std::make_unique<printing_rule>(column, column.tree, nullptr, file);
  const bool is_identical =
      source_type == column.type_name && column.declared_type < oids::first_user_oid;
  if (source_type.empty() || is_identical) return nullptr;
  if (source_type.ends_with("[]")) source_type.remove_suffix(2);
  const types::type_tree type = is_binary ? with_only_rounding_parts(column.tree) : column.tree;
  // NOLINTNEXTLINE(*.NewDeleteLeaks): the analyzer loses track of the unique_ptr.
  owned_rule rule = narrowing_rule(column, type, {source_type, !is_built_in(source_type)}, file);
  if (!rule || !is_binary) return rule;
  return std::make_unique<printing_rule>(column, type, std::move(rule), file);
}

}  // namespace pgflume::format
