#include "rowdump/query_file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <string_view>

#include <pgflume/error.hpp>

#include "common/program.hpp"

namespace pgflume::tools {
namespace {

struct file_closer {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

[[noreturn]] void fail_to_read(const std::string& label) {
  const std::error_code code{errno, std::generic_category()};
  throw file_error{"cannot read " + label, code};
}

// A NUL dooms the query, so a large binary file is not read to its end.
std::string read_up_to_nul(std::FILE* file, const std::string& label) {
  std::string text;
  std::array<char, 4096> block{};
  while (std::feof(file) == 0) {
    const std::string_view piece{block.data(), std::fread(block.data(), 1, block.size(), file)};
    if (std::ferror(file) != 0) fail_to_read(label);
    text += piece;
    if (piece.find('\0') != std::string_view::npos) break;
  }
  return text;
}

bool is_utf16(std::string_view text) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) return true;
  // Without a mark, ASCII shows as every other byte being NUL.
  const auto is_ascii_at = [text](std::size_t at) {
    return (text[at] == 0) != (text[at + 1] == 0);
  };
  return text.size() >= 4 && is_ascii_at(0) && is_ascii_at(2);
}

std::string read_query(std::FILE* file, const std::string& label) {
  std::string sql = read_up_to_nul(file, label);
  if (is_utf16(sql)) throw refusal{label + " is in UTF-16: save it as UTF-8"};
  if (const auto nul = std::find(sql.begin(), sql.end(), '\0'); nul != sql.end()) {
    throw refusal{label + " has a NUL byte on line " +
                  std::to_string(1 + std::count(sql.begin(), nul, '\n')) +
                  ", which SQL cannot hold"};
  }
  constexpr std::string_view utf8_mark = "\xef\xbb\xbf";
  if (sql.starts_with(utf8_mark)) sql.erase(0, utf8_mark.size());
  return sql;
}

}  // namespace

std::string read_query_file(const std::string& name) {
  if (name == "-") return read_query(stdin, "the query on standard input");
  const std::string label = "the query file \"" + name + '"';
  const std::unique_ptr<std::FILE, file_closer> file{std::fopen(name.c_str(), "rb")};
  if (!file) fail_to_read(label);
  return read_query(file.get(), label);
}

}  // namespace pgflume::tools
