#include "format/read/column_names.hpp"

#include <algorithm>
#include <clocale>
#include <cwctype>

#include <pgflume/error.hpp>

#include "format/read/text_encoding.hpp"

namespace pgflume::format {
namespace {

// The program's own locale must not change which names match.
locale_t unicode_locale() {
  static const locale_t locale = [] {
    const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return unicode != nullptr ? unicode : newlocale(LC_CTYPE_MASK, "C", nullptr);
  }();
  return locale;
}

bool is_separator(wint_t character) {
  return iswpunct_l(character, unicode_locale()) != 0 ||
         iswspace_l(character, unicode_locale()) != 0;
}

void append_listed(std::string& list, const std::string& item) {
  list.append(list.empty() ? "" : ", ").append(item);
}

}  // namespace

column_names::column_names(const opened_input& input) : input_(input) {
  for (const table_column& column : input.table) {
    columns_.push_back(spellings_of(column.name, input.client_encoding));
  }
  for (const column_rename& rename : input.options.renames) {
    redirected_.push_back(spellings_of(rename.in_file, input.client_encoding));
    rename_targets_.push_back(column_for(rename.in_table, "`input.renames`"));
  }
  for (const std::string& name : input.options.omitted) {
    redirected_.push_back(spellings_of(name, input.client_encoding));
  }
}

column_names::spellings column_names::spellings_of(std::string_view name,
                                                   std::string_view encoding) {
  constexpr std::size_t longest = 1024;
  spellings forms{characters_of(name.substr(0, longest), encoding)};
  for (const wchar_t character : forms[0]) {
    const wint_t lower = towlower_l(static_cast<wint_t>(character), unicode_locale());
    forms[1] += static_cast<wchar_t>(lower);
    if (!is_separator(lower)) forms[2] += static_cast<wchar_t>(lower);
  }
  return forms;
}

name_match column_names::find(const std::vector<spellings>& among, const spellings& name) {
  name_match found;
  for (std::size_t form = 0; form < name.size() && found.kind == name_match::unknown; ++form) {
    if (form != 0 && name[form].empty()) break;
    for (std::size_t at = 0; at < among.size(); ++at) {
      if (among[at][form] != name[form]) continue;
      if (found.kind == name_match::column) return {name_match::ambiguous, found.index, at};
      found = {name_match::column, at, 0, form == 0};
    }
  }
  return found;
}

name_match column_names::match(std::string_view name, std::string_view encoding) const {
  const spellings forms = spellings_of(name, encoding);
  const name_match direct = find(columns_, forms);
  const name_match redirect = find(redirected_, forms);
  // Omitting "ID" leaves "id" alone.
  if (redirect.kind != name_match::column || (direct.is_exact && !redirect.is_exact)) return direct;
  if (redirect.index >= rename_targets_.size()) return {name_match::omitted, 0, 0, true};
  return {name_match::column, rename_targets_[redirect.index], 0, true};
}

std::size_t column_names::column_for(const std::string& name, std::string_view option) const {
  const name_match found = find(columns_, spellings_of(name, input_.client_encoding));
  if (found.kind == name_match::column) return found.index;
  throw usage_error{std::string{option} + " names " + shown(name) +
                    ", which is not one column of the table"};
}

const table_column* column_names::column_of(std::string_view name,
                                            std::string_view encoding) const {
  const name_match found = match(name, encoding);
  return found.kind == name_match::column ? &input_.table[found.index] : nullptr;
}

std::string column_names::fault_of(std::string_view name, const name_match& found) const {
  if (found.kind == name_match::ambiguous) {
    return shown(name) + " could be the column " + shown(input_.table[found.index].name) + " or " +
           shown(input_.table[found.rival].name) + ": choose with `input.renames`";
  }
  if (std::string fault = text_fault(name, input_.encoding); !fault.empty()) return fault;
  return "the table has no column " + shown(name) +
         ": match it with `input.renames`, or leave it out with `input.omitted`";
}

column_binding column_names::bind(const std::vector<std::string>& names,
                                  std::string_view encoding) const {
  column_binding binding;
  binding.file_width = names.size();
  std::vector<const std::string*> sources(columns_.size());
  std::string inexact;
  for (std::size_t at = 0; at < names.size(); ++at) {
    const name_match found = match(names[at], encoding);
    if (found.kind == name_match::omitted) continue;
    if (found.kind == name_match::unknown && names[at].empty()) {
      binding.unnamed.push_back(at);
      continue;
    }
    if (found.kind != name_match::column) throw usage_error{fault_of(names[at], found)};
    const table_column& column = input_.table[found.index];
    if (sources[found.index] != nullptr) {
      throw usage_error{"both " + shown(*sources[found.index]) + " and " + shown(names[at]) +
                        " stand for the column " + shown(column.name) +
                        ": settle it with `input.renames`, `input.omitted` or `input.columns`"};
    }
    sources[found.index] = &names[at];
    if (column.is_generated) {
      input_.note("skipped the column " + shown(column.name) + ", which the table generates");
      continue;
    }
    if (!found.is_exact) append_listed(inexact, shown(names[at]) + " as " + shown(column.name));
    binding.fields.push_back(at);
    binding.columns.push_back(column);
  }
  std::string missing;
  for (std::size_t at = 0; at < sources.size(); ++at) {
    const table_column& column = input_.table[at];
    if (sources[at] == nullptr && !column.is_generated) append_listed(missing, shown(column.name));
  }
  if (binding.columns.empty() && !missing.empty()) {
    throw usage_error{"none of the file's columns is left to load"};
  }
  if (!inexact.empty()) input_.note("took " + inexact);
  if (!missing.empty() && input_.options.columns.empty()) {
    input_.note("not in the file, so new rows get their defaults: " + missing);
  }
  return binding;
}

std::vector<std::string> column_names::names_by_position(std::size_t file_width) const {
  if (!input_.options.columns.empty()) return input_.options.columns;
  std::vector<std::string> names;
  for (const table_column& column : input_.table) {
    if (file_width == input_.table.size() || !column.is_generated) names.push_back(column.name);
  }
  return names;
}

column_binding column_names::bind_by_position(std::size_t file_width) const {
  return bind(names_by_position(file_width), input_.client_encoding);
}

void column_names::check_options_apply(const std::vector<std::string>& names,
                                       std::string_view encoding) const {
  if (redirected_.empty()) return;
  std::vector<spellings> present;
  for (const std::string& name : names) present.push_back(spellings_of(name, encoding));
  const input_options& options = input_.options;
  const std::size_t renames = options.renames.size();
  for (std::size_t at = 0; at < redirected_.size(); ++at) {
    if (find(present, redirected_[at]).kind != name_match::unknown) continue;
    throw usage_error{(at < renames
                           ? "`input.renames` names " + shown(options.renames[at].in_file)
                           : "`input.omitted` names " + shown(options.omitted[at - renames])) +
                      ", which is not a column of the file"};
  }
}

}  // namespace pgflume::format
