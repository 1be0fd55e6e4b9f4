// Applies a rule to the values within an array, a range or a composite.
#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "base/ascii.hpp"
#include "format/read/json_scanner.hpp"
#include "format/spelling/column_rule.hpp"
#include "types/containers/binary_parts.hpp"

namespace pgflume::format {
namespace {

using container = types::type_tree::kind;

bool has_stray_quote(std::string_view element) noexcept {
  return element.find('"') != element.npos && !(element.starts_with('"') && element.ends_with('"'));
}

// All but the parts that change is copied as it is, so the server still judges the syntax.
class container_rule final : public column_rule {
 public:
  container_rule(container kind, std::vector<owned_rule> parts, file_spelling& file)
      : column_rule({}, file), kind_(kind), parts_(std::move(parts)) {}

  verdict look(std::string_view text, std::uint64_t line, std::string& result) override {
    result.clear();
    std::size_t copied = 0;
    // Gives false if the rule refuses the part that has just been read.
    const auto apply = [&](column_rule& rule, std::size_t start, std::size_t end) {
      const verdict found = rule.look(part_, line, spelling_);
      if (found != verdict::normalized) return found != verdict::faulty;
      result += text.substr(copied, start - copied);
      append_quoted(spelling_, result);
      copied = end;
      return true;
    };
    if (!(kind_ == container::composite ? each_attribute(text, apply) : each_element(text, apply)))
      return verdict::faulty;
    if (copied == 0) return verdict::unchanged;
    result += text.substr(copied);
    return verdict::normalized;
  }

 private:
  bool each_element(std::string_view text, const auto& apply) {
    const bool is_array = kind_ == container::array;
    const std::string_view marks = is_array ? ",{}" : ",{}[]()";
    // An array's bounds come before its first brace.
    for (std::size_t at = text.find_first_of(is_array ? "{" : "[("); at < text.size();) {
      if (std::ranges::find(marks, text[at]) != marks.end() || ascii::is_space(text[at])) {
        ++at;
        continue;
      }
      const std::size_t start = std::exchange(at, types::read_part(text, at, marks, part_));
      const std::string_view written = ascii::trimmed(text.substr(start, at - start));
      const bool is_value =
          !ascii::is_word(written, "null") &&
          !(is_array ? has_stray_quote(written) : ascii::is_word(written, "empty"));
      if (is_value && !apply(*parts_.front(), start, at)) return false;
    }
    return true;
  }

  bool each_attribute(std::string_view text, const auto& apply) {
    std::size_t at = text.find('(');
    for (const owned_rule& rule : parts_) {
      if (at >= text.size() || text[at] == ')') break;
      const std::size_t start = at + 1;
      at = types::read_part(text, start, ",)", part_);
      if (rule && at != start && !apply(*rule, start, at)) return false;
    }
    return true;
  }

  container kind_;
  std::vector<owned_rule> parts_;
  std::string part_;
  std::string spelling_;
};

class json_array_rule final : public column_rule {
 public:
  json_array_rule(const table_column& column, owned_rule inner, file_spelling& file)
      : column_rule(column.name, file), shape_(column.shape), inner_(std::move(inner)) {}

  bool needs_look(input_field field) const noexcept override {
    return inner_ || field.bytes().starts_with('[');
  }

  verdict look(std::string_view text, std::uint64_t line, std::string& result) override {
    const bool is_json = text.starts_with('[') && read_json(text);
    const verdict inside =
        inner_ ? inner_->look(is_json ? array_ : text, line, result) : verdict::unchanged;
    return is_json ? or_rewritten(inside, array_, result) : inside;
  }

 private:
  // False for the server's own `[0:1]={3,4}`. An escape is undone as UTF-8.
  bool read_json(std::string_view text) {
    if (file_.encoding != "UTF8" && (!ascii::is_all_ascii(text) || text.find("\\u") != text.npos))
      return false;
    try {
      json_scanner json{text};
      read_json_value(json, shape_, std::min(4 * text.size() + 64, std::size_t{1} << 30), array_);
      json.expect_end();
      return true;
    } catch (const json_fault&) {
      return false;
    }
  }

  type_shape shape_;
  owned_rule inner_;
  std::string array_;
};

}  // namespace

owned_rule make_json_array_rule(const table_column& column, owned_rule inner, file_spelling& file) {
  return std::make_unique<json_array_rule>(column, std::move(inner), file);
}

owned_rule make_container_rule(container shape, std::vector<owned_rule> parts,
                               file_spelling& file) {
  if (std::ranges::all_of(parts, std::logical_not{})) return nullptr;
  return std::make_unique<container_rule>(shape, std::move(parts), file);
}

owned_rule make_container_rule(container shape, owned_rule part, file_spelling& file) {
  std::vector<owned_rule> parts;
  parts.push_back(std::move(part));
  return make_container_rule(shape, std::move(parts), file);
}

}  // namespace pgflume::format
