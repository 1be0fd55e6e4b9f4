#include "format/read/backslash_signs.hpp"

#include "base/ascii.hpp"
#include "format/read/byte_marks.hpp"
#include "format/read/json_scanner.hpp"
#include "format/read/splitter.hpp"

namespace pgflume::format {
namespace {

bool is_json_document(std::string_view text) {
  try {
    json_scanner json{text};
    json.read_raw();
    json.expect_end();
    return true;
  } catch (const json_fault&) {
    return false;
  }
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
    if ((letter == 'N' || letter == '.') && at == start_ && is_field_end(at + 2)) {
      found_.has_copy_null = true;
      return;
    }
    const bool is_mysqls = letter == '\\' || letter == '\n';
    found_.has_mysql_escape |= is_mysqls;
    found_.has_non_mysql_escape |= !is_mysqls && letter != '"' && letter != delimiter_;
    if (!is_copy_escape(letter, delimiter_)) {
      found_.has_foreign_escape = true;
      return;
    }
    found_.has_copy_escape = true;
    if (letter == '\\') {
      is_doubled_within_ |= at != start_ || lines_.substr(at + 2).starts_with('x');
    } else if (at == start_ + 2 && ascii::is_letter(lines_[start_]) && lines_[at - 1] == ':') {
      found_.has_drive_path = true;
    }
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
