#include "format/spelling/value_rule.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <pgflume/detail/oids.hpp>
#include <pgflume/error.hpp>

#include "base/ascii.hpp"
#include "types/type_table.hpp"

namespace pgflume::format {
namespace {

namespace oids = detail::oids;

// 0xC0DE is how other databases write bytes, and how `bytea_output=escape` prints six letters.
class bytea_rule {
 public:
  bytea_rule(std::string column, const file_spelling& file)
      : name_(std::move(column)), file_(&file) {}

  verdict operator()(std::string_view text, std::uint64_t line, std::string& result) {
    if (text.empty() || text.starts_with("\\x")) return verdict::unchanged;
    const std::string_view bare = ascii::trimmed(text);
    const bool is_hex = ascii::is_word(bare.substr(0, 2), "0x") &&
                        bare.find_first_not_of("0123456789abcdefABCDEF", 2) == bare.npos;
    std::optional<witness>& first = is_hex ? hex_ : letters_;
    if (!first) first = {std::string{text.substr(0, 40)}, line};
    if (!is_hex && !is_read_as_hex_) return verdict::unchanged;
    if (is_hex && letters_ && file_->may_be_dump) return verdict::unchanged;
    if (hex_ && letters_) {
      result = "column \"" + name_ + "\": " + hex_->cited() +
               " could be hex digits, or letters as " + letters_->cited() +
               " is: write \\x before hex digits";
      // To reject only this record would leave the earlier one loaded on a guess.
      if (is_read_as_hex_) throw value_error{"line " + std::to_string(line) + ": " + result};
      return verdict::faulty;
    }
    is_read_as_hex_ = true;
    result.assign("\\x").append(bare.substr(2));
    return verdict::respelled;
  }

 private:
  std::string name_;
  const file_spelling* file_;
  std::optional<witness> hex_;
  std::optional<witness> letters_;
  bool is_read_as_hex_ = false;
};

// In the SQL standard's -1 2:03:04 the minus covers all. The server agrees only under that style.
verdict spread_minus(std::string_view text, std::uint64_t /*line*/, std::string& result) {
  text = ascii::trimmed(text);
  if (!ascii::take(text, '-')) return verdict::unchanged;
  const std::string_view days = ascii::take_digits(text);
  if (days.empty() || ascii::take_while(text, ascii::is_space).empty() ||
      text.find_first_not_of("0123456789:.") != text.npos) {
    return verdict::unchanged;
  }
  result.assign(1, '-').append(days).append(" -").append(text);
  return verdict::respelled;
}

// The server takes a comma for a space, so 1,5 hours would be a day and five hours.
value_rule interval_rule(const std::string& column, const file_spelling& file) {
  return [column, mark = file.decimals](std::string_view text, std::uint64_t line,
                                        std::string& result) {
    const std::size_t comma = text.find(',');
    if (comma == 0 || comma == text.npos || comma + 1 == text.size() ||
        !ascii::is_digit(text[comma - 1]) || !ascii::is_digit(text[comma + 1])) {
      return spread_minus(text, line, result);
    }
    std::string_view rest = text.substr(comma + 1);
    const bool may_be_grouped = ascii::take_digits(rest).size() == 3;
    if (rest.find(',') != rest.npos || (may_be_grouped ? !mark : mark == decimal_mark::point)) {
      result = naming(column, text) + " has a comma that could start a fraction or group digits" +
               decimal_remedy;
      return verdict::faulty;
    }
    std::string plain{text};
    plain[comma] = '.';
    if (mark == decimal_mark::point) plain.erase(comma, 1);
    if (spread_minus(plain, line, result) == verdict::unchanged) result = plain;
    return verdict::respelled;
  };
}

// The server cuts a `name` or a `"char"` short without a word.
value_rule length_rule(const std::string& column, oid type, const file_spelling& file) {
  const bool is_recoded = file.encoding != file.settings.server_encoding;
  return [=](std::string_view text, std::uint64_t /*line*/, std::string& result) {
    // A character that is recoded may shrink, so it counts for the least that it could.
    const auto size = is_recoded ? std::count_if(text.begin(), text.end(),
                                                 [](char byte) { return (byte & 0x80) == 0; })
                                 : std::ssize(text);
    const bool is_octal = text.size() == 4 && text.starts_with('\\');
    if (size <= (type == oids::name ? 63 : 1) || is_octal) return verdict::unchanged;
    result = naming(column, text) + " is too long for its type, and would be cut short";
    return verdict::faulty;
  };
}

}  // namespace

value_rule rule_for(const std::string& column, oid type, file_spelling& file) {
  if (type == oids::money) return money_rule(column, file);
  if (type == oids::bytea) return bytea_rule{column, file};
  if (type == oids::interval) return interval_rule(column, file);
  if (type == oids::name || type == oids::char_type) return length_rule(column, type, file);
  if (time_column::reads(type)) {
    return [times = time_column{column, type, file}](std::string_view text, std::uint64_t line,
                                                     std::string& result) mutable {
      return times.look(ascii::trimmed(text), line, result);
    };
  }
  const oid element = oids::element_of(type);
  const oid part = element != 0 ? element : types::row_of(type).bound;
  value_rule inner = part != 0 ? rule_for(column, part, file) : nullptr;
  if (!inner) return nullptr;
  return rule_within(element != 0 ? container::array : container::range, std::move(inner));
}

}  // namespace pgflume::format
