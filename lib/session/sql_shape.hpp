#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

// A glance at SQL text. No answer is needed for safety: the server's replies decide.
namespace pgflume::session {

/// Starts with SELECT and has no semicolon, so it is surely one statement.
bool is_lone_select(std::string_view sql) noexcept;

/// A COPY to STDOUT or from STDIN, as far as words outside quotes and comments tell.
bool is_client_copy(std::string_view sql) noexcept;

/// These go by the first word: SELECT, VALUES, TABLE or WITH; INSERT, UPDATE, DELETE or MERGE;
/// CALL.
bool is_subquery(std::string_view sql) noexcept;
bool is_write(std::string_view sql) noexcept;
bool is_call(std::string_view sql) noexcept;

/// A query that makes a table.
bool is_select_into(std::string_view sql) noexcept;

/// Of an INSERT, UPDATE, DELETE or MERGE, the start that names its table.
std::string_view head_of_write(std::string_view sql) noexcept;

/// The size of the WITH clause that starts a statement which writes, in that clause or after it.
/// Otherwise 0.
std::size_t size_of_writing_with(std::string_view sql) noexcept;

/// One statement without the semicolons around it. It may end in a line comment.
std::string_view without_semicolons(std::string_view sql) noexcept;

/// Whether its first words are one of these phrases, which are in lower case.
bool starts_with_any(std::string_view sql,
                     std::initializer_list<std::string_view> phrases) noexcept;

/// Those that are not empty.
std::vector<std::string_view> statements_of(std::string_view script);

/// The names in an expression that may be those of columns, as the server would fold them.
std::vector<std::string> columns_named_in(std::string_view expression);

/// The digits of each `$1`, as views of `sql`.
std::vector<std::string_view> placeholders_in(std::string_view sql);

}  // namespace pgflume::session
