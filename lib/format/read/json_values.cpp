// Turns JSON's values into the text of arrays, composites and other types of the server's.
#include <algorithm>
#include <vector>

#include "base/copy_format.hpp"
#include "base/remedy_text.hpp"
#include "format/read/json_scanner.hpp"
#include "format/read/text_encoding.hpp"

namespace pgflume::format {
namespace {

// Writes the text of one array, composite or hstore.
class literal_writer {
 public:
  literal_writer(json_scanner& json, std::size_t limit, std::string& out)
      : json_(json), limit_(limit), out_(out) {
    out_.clear();
  }

  void write_array(const type_shape& shape, std::size_t dimension = 1) {
    if (dimension > types::most_dimensions) throw json_fault{"an array has at most 6 dimensions"};
    const type_shape& element = shape.parts.front();
    // Inner brackets belong to an element that can have them.
    const bool has_dimensions = element.kind != type_shape::json &&
                                element.kind != type_shape::array &&
                                element.kind != type_shape::vector;
    out_ += '{';
    const std::size_t start = out_.size();
    json_.read_array([&] {
      if (out_.size() != start) out_ += shape.delimiter;
      if (has_dimensions && json_.peek() == '[') return write_array(shape, dimension + 1);
      if (!write_quoted_value(element, out_)) out_ += "NULL";
    });
    out_ += '}';
  }

  // `to_json()` gives an OID as a string.
  void write_vector() {
    json_.read_array([&] {
      const std::string_view item =
          json_.peek() == '"' ? json_.read_string(room_) : json_.read_raw();
      // The server would read none, or several.
      if (item.empty() || item.find_first_of(" \t\n\v\f\r") != std::string_view::npos) {
        throw json_fault{shown(item) + " is not a number"};
      }
      out_.append(out_.empty() ? "" : " ").append(item);
    });
  }

  void write_composite(const type_shape& shape) {
    const std::vector<type_shape>& parts = shape.parts;
    std::vector<std::optional<std::string>> texts(parts.size());
    json_.read_object([&](std::string_view key) {
      const auto part = std::ranges::find(parts, key, &type_shape::name);
      if (part == parts.end()) throw json_fault{"its type has no attribute " + shown(key)};
      std::optional<std::string>& text = texts[static_cast<std::size_t>(part - parts.begin())];
      if (text) throw json_fault{"the attribute " + shown(key) + " is given twice"};
      write_quoted_value(*part, text.emplace());
    });
    out_ += '(';
    for (std::size_t at = 0; at < texts.size(); ++at) {
      out_.append(at == 0 ? "" : ",").append(texts[at].value_or(""));
      check_size(out_);
    }
    out_ += ')';
  }

  void write_hstore() {
    json_.read_object([&](std::string_view key) {
      if (!out_.empty()) out_ += ',';
      write_quoted(key, out_);
      out_ += "=>";
      if (!write_quoted_value({}, out_)) out_ += "NULL";
    });
  }

 private:
  // Returns false for NULL.
  bool write_quoted_value(const type_shape& shape, std::string& out) {
    const std::optional<std::string_view> text = read_json_value(json_, shape, limit_, room_);
    if (text) write_quoted(*text, out);
    return text.has_value();
  }

  void write_quoted(std::string_view text, std::string& out) const {
    append_quoted(text, out);
    check_size(out);
  }

  // Each level of nesting doubles the escapes.
  void check_size(const std::string& text) const {
    if (text.size() <= limit_) return;
    throw json_fault{"the value's text is over the limit of " + std::to_string(limit_) +
                     " bytes: raise " + remedy_text("input.max_record_size")};
  }

  json_scanner& json_;
  std::size_t limit_;
  std::string& out_;
  std::string room_;
};

}  // namespace

std::optional<std::string_view> read_json_value(json_scanner& json, const type_shape& shape,
                                                std::size_t limit, std::string& room) {
  const char first = json.peek();
  if (first == '"' && shape.kind != type_shape::json) return json.read_string(room);
  if (first == '[' && shape.kind == type_shape::array) {
    literal_writer{json, limit, room}.write_array(shape);
  } else if (first == '[' && shape.kind == type_shape::vector) {
    literal_writer{json, limit, room}.write_vector();
  } else if (first == '{' && shape.kind == type_shape::composite) {
    literal_writer{json, limit, room}.write_composite(shape);
  } else if (first == '{' && shape.kind == type_shape::hstore) {
    literal_writer{json, limit, room}.write_hstore();
  } else {
    const std::string_view raw = json.read_raw();
    // The server would take the object `{}` for an empty array.
    if (first == '{' && shape.kind == type_shape::array) {
      throw json_fault{shown(raw) + " is an object, not an array"};
    }
    if ((first == 'N' || raw.ends_with('y')) && !shape.holds_nan) {
      throw json_fault{std::string{raw} + " is no JSON, and only a float or a numeric can hold it"};
    }
    if (first != 'n') return raw;
    // A key or a bracket always comes before it.
    const bool is_marked =
        raw.data()[-1] == json_null_mark[1] && raw.data()[-2] == json_null_mark[0];
    return is_marked && shape.kind == type_shape::json ? std::optional{raw} : std::nullopt;
  }
  return room;
}

}  // namespace pgflume::format
