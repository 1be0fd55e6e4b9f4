// Tells from its backslashes which program may have written some text.
#include "base/ascii.hpp"
#include "base/encodings.hpp"
#include "format/read/file_sample.hpp"
#include "format/read/json_scanner.hpp"

namespace pgflume::format {
namespace {

bool is_json_document(std::string_view text) try {
  return !whole_json(text).empty();
} catch (const json_fault&) {
  return false;
}

class sign_finder {
 public:
  sign_finder(std::string_view lines, char delimiter) : lines_(lines), delimiter_(delimiter) {}

  backslash_signs find(std::string_view encoding) {
    for (std::size_t at = 0; at + 1 < lines_.size();) {
      if (lines_[at] == '\\') {
        add_escape(at);
        at += 2;
      } else if (is_field_end(at)) {
        end_field(at++);
      } else {
        at += character_step(encoding, &lines_[at]);
      }
    }
    end_field(lines_.size());
    return found_;
  }

 private:
  bool is_field_end(std::size_t at) const {
    return at == lines_.size() || lines_[at] == delimiter_ || lines_[at] == '\n' ||
           lines_[at] == '\r';
  }

  void add_escape(std::size_t at) {
    const char letter = lines_[at + 1];
    if (at == start_ && (((letter == 'N' || letter == '.') && is_field_end(at + 2)) ||
                         lines_.substr(at + 1).starts_with(utf8_mark))) {
      found_.has_copy_null = true;
      return;
    }
    const bool is_mysqls = letter == '\\' || letter == '\n';
    found_.has_mysql_escape |= is_mysqls;
    found_.has_non_mysql_escape |= !is_mysqls && letter != '"' && letter != delimiter_;
    if (!is_copy_escape(letter, delimiter_)) {
      found_.has_foreign_escape = true;
      found_.has_foreign_letter |= letter != '\n' && letter != '\t';
      return;
    }
    found_.has_copy_escape = true;
    if (letter == '\\')
      is_doubled_within_ |= at != start_ || lines_.substr(at + 2).starts_with('x');
    const std::string_view before = lines_.substr(start_, at - start_);
    const std::size_t size = before.size();
    const bool follows_drive = size >= 2 && before.back() == ':' &&
                               ascii::is_letter(before[size - 2]) &&
                               (size == 2 || before[size - 3] == '"');
    found_.has_windows_path |= follows_drive || (letter != '\\' && before.starts_with("\\\\"));
  }

  void end_field(std::size_t at) {
    if (is_doubled_within_ && !found_.has_escaped_backslash) {
      found_.has_escaped_backslash = !is_json_document(lines_.substr(start_, at - start_));
    }
    is_doubled_within_ = false;
    start_ = at + 1;
  }

  std::string_view lines_;
  char delimiter_;
  backslash_signs found_;
  std::size_t start_ = 0;
  bool is_doubled_within_ = false;
};

}  // namespace

backslash_signs find_backslash_signs(std::string_view lines, char delimiter,
                                     std::string_view encoding) {
  if (lines.find('\\') == std::string_view::npos) return {};
  return sign_finder{lines, delimiter}.find(encoding);
}

}  // namespace pgflume::format
