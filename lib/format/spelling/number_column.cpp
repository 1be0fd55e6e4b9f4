#include <pgflume/detail/layout.hpp>
#include <pgflume/error.hpp>

#include "format/spelling/column_respeller.hpp"
#include "format/spelling/number_spelling.hpp"
#include "types/type_table.hpp"

namespace pgflume::format {
namespace {

const char* name_of(decimal_mark mark) noexcept {
  return mark == decimal_mark::point ? "point" : "comma";
}

enum class marks { none, one_point, other };

// Eight bytes at a time. Every other mark and separator is below the minus, or is not ASCII.
marks marks_in(input_field field) noexcept {
  constexpr std::uint64_t each = 0x0101'0101'0101'0101;
  constexpr std::uint64_t high = each * 0x80;
  std::uint64_t points = 0;
  for (std::uint32_t at = 0; at < field.size; at += 8) {
    const auto word = detail::load_big_endian<std::uint64_t>(field.data + at);
    const std::uint32_t left = field.size - at;
    const std::uint64_t within = left >= 8 ? high : high << (64 - 8 * left);
    const std::uint64_t raised = word | high;
    if (((word | ~(raised - each * '-')) & within) != 0) return marks::other;
    const std::uint64_t found = ~((raised ^ (each * '.')) - each) & within;
    points += ((found >> 7) * each) >> 56;
  }
  return points == 0 ? marks::none : points == 1 ? marks::one_point : marks::other;
}

}  // namespace

void file_spelling::meet_comma(std::string_view column, std::string_view text, std::uint64_t line) {
  if (!comma) comma = {std::string{text}, line};
  if (!doubtful_point) return;
  // To reject only this record would leave the earlier one loaded on a guess.
  throw value_error{"line " + std::to_string(line) + ": " + naming(column, text) +
                    " needs a decimal comma, so " + doubtful_point->cited() + " has two readings" +
                    decimal_remedy};
}

number_column::number_column(const table_column& column, file_spelling& file)
    : name_(column.name),
      file_(&file),
      is_integer_(types::family_of(column.type) == types::family::integer),
      mark_(file.decimals) {}

bool number_column::needs_look(input_field field) const noexcept {
  const marks found = marks_in(field);
  if (found != marks::one_point) return found == marks::other;
  if (mark_ != decimal_mark::point || file_->comma || is_integer_) return true;
  if (file_->decimals || file_->doubtful_point) return false;
  return field.size > 4 && field.size <= 8 && field.data[field.size - 4] == '.';
}

verdict number_column::look(std::string_view text, std::uint64_t line, std::string& result) {
  const bool point = read_number(text, decimal_mark::point, file_->encoding, with_point_);
  const bool comma = read_number(text, decimal_mark::comma, file_->encoding, with_comma_);
  if (!point && !comma) return verdict::unchanged;
  if (point && comma) {
    if (with_point_ == with_comma_) return accept(text, with_point_, result);
    if (!file_->decimals) return settle_doubt(text, line, result);
    return accept(text, mark_ == decimal_mark::point ? with_point_ : with_comma_, result);
  }
  // The server refuses it, so it shows nothing of the others.
  if (is_integer_ &&
      (point ? with_point_ : with_comma_).find_first_of(".eE") != std::string::npos) {
    return verdict::unchanged;
  }
  return adopt(point ? decimal_mark::point : decimal_mark::comma, text, line, result);
}

// 1.234 is the server's own spelling, so it stands until the file shows a decimal comma.
verdict number_column::settle_doubt(std::string_view text, std::uint64_t line,
                                    std::string& result) {
  const bool has_point = text.find('.') != std::string_view::npos;
  if (has_point && !file_->comma && !is_integer_) {
    if (!file_->doubtful_point) file_->doubtful_point = {std::string{text}, line};
    return verdict::unchanged;
  }
  result = naming(name_, text) + " could be " + with_point_ + " or " + with_comma_;
  if (has_point && file_->comma) result += ", given " + file_->comma->cited();
  result += decimal_remedy;
  return verdict::faulty;
}

verdict number_column::adopt(decimal_mark mark, std::string_view text, std::uint64_t line,
                             std::string& result) {
  if (mark_ && mark_ != mark) {
    result = naming(name_, text);
    if (file_->decimals) {
      result += std::string{" is not a number under `input.decimals = "} + name_of(*mark_) + '`';
    } else {
      result += std::string{" needs a decimal "} + name_of(mark) + ", but " + witness_.cited() +
                " needs a decimal " + name_of(*mark_) + decimal_remedy;
    }
    return verdict::faulty;
  }
  if (!mark_) {
    mark_ = mark;
    witness_ = {std::string{text}, line};
    if (mark == decimal_mark::comma) file_->meet_comma(name_, text, line);
  }
  return accept(text, mark == decimal_mark::point ? with_point_ : with_comma_, result);
}

verdict number_column::accept(std::string_view text, const std::string& plain,
                              std::string& result) {
  if (text.substr(text.starts_with('+') ? 1 : 0) == plain) return verdict::unchanged;
  if (is_integer_ && plain.find('.') != std::string::npos) return verdict::unchanged;
  if (!is_noted_ && !file_->decimals && file_->note) {
    file_->note(naming(name_, text) + " is read as " + plain + ", and others like it likewise");
  }
  is_noted_ = true;
  result = plain;
  return verdict::respelled;
}

}  // namespace pgflume::format
