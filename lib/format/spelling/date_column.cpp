#include <utility>

#include "base/ascii.hpp"
#include "format/spelling/column_respeller.hpp"

namespace pgflume::format {
namespace {

const char* remedy_for(date_order order) noexcept {
  if (order == date_order::year_month_day) return "`input.dates = year_month_day`";
  return order == date_order::day_month_year ? "`input.dates = day_month_year`"
                                             : "`input.dates = month_day_year`";
}

const char* first_part(date_order order) noexcept {
  return order == date_order::day_month_year ? "the day first" : "the month first";
}

constexpr const char* date_remedy =
    ": give `input.dates = day_month_year` or `input.dates = month_day_year`";

}  // namespace

date_column::date_column(std::string name, const file_spelling& file)
    : name_(std::move(name)), file_(&file) {}

// A date that starts with its whole year and a hyphen means one thing under every DateStyle.
bool date_column::needs_look(input_field field) noexcept {
  std::string_view text = field.bytes();
  return ascii::take_digits(text).size() < 4 || !text.starts_with('-') || text.size() < 2 ||
         !ascii::is_digit(text[1]);
}

// What has no reading is left for the server to refuse.
verdict date_column::look(std::string_view text, std::uint64_t line, std::string& result) {
  if (!spelling_.read(text)) return verdict::unchanged;
  if (spelling_.shows_order()) {
    const auto day = spelling_.in_order(date_order::year_month_day);
    return day ? accept(*day, text, result) : verdict::unchanged;
  }
  if (file_->dates) return read_in(*file_->dates, text, result);
  if (!spelling_.has_short_year()) return detect(text, line, result);
  result = naming(name_, text) +
           " has a year of two digits: give `input.dates = day_month_year`, `input.dates = "
           "month_day_year` or `input.dates = year_month_day`";
  return verdict::faulty;
}

verdict date_column::read_in(date_order order, std::string_view text, std::string& result) {
  if (const auto day = spelling_.in_order(order)) return accept(*day, text, result);
  result = naming(name_, text) + " is not a date under " + remedy_for(order);
  return verdict::faulty;
}

verdict date_column::detect(std::string_view text, std::uint64_t line, std::string& result) {
  const auto day_first = spelling_.in_order(date_order::day_month_year);
  const auto month_first = spelling_.in_order(date_order::month_day_year);
  if (day_first == month_first) {
    return day_first ? accept(*day_first, text, result) : verdict::unchanged;
  }
  if (day_first && month_first) {
    result = naming(name_, text) + " could have the day or the month first" + date_remedy;
    return verdict::faulty;
  }
  const date_order order = day_first ? date_order::day_month_year : date_order::month_day_year;
  if (!order_) {
    order_ = order;
    witness_ = {std::string{text}, line};
  }
  if (order_ == order) return read_in(order, text, result);
  result = naming(name_, text) + " has " + first_part(order) + ", but " + witness_.cited() +
           " has " + first_part(*order_) + date_remedy;
  return verdict::faulty;
}

verdict date_column::accept(std::chrono::year_month_day day, std::string_view text,
                            std::string& result) {
  spelling_.write(day, result);
  const bool is_short = spelling_.has_short_year();
  if (!is_noted_ && file_->note && (is_short || !file_->dates)) {
    is_noted_ = true;
    file_->note(
        naming(name_, text) + " is read as " + result +
        (is_short ? "; years of two digits are 1970 to 2069" : ", and others like it likewise"));
  }
  return verdict::respelled;
}

}  // namespace pgflume::format
