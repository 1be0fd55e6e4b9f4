#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

// The scanner of SQL. It tells what the grammar alone settles, such as a statement's kind or its
// placeholders, and never what a statement does when it runs.
namespace pgflume::session {

/// How a plain string reads a backslash: it escapes where `standard_conforming_strings` is off.
enum class backslashes { are_text, escape };

/// What a statement is, by its first words.
enum class statement_kind {
  select,
  other_query,  ///< VALUES, TABLE, WITH, EXECUTE or EXPLAIN.
  write,        ///< INSERT, UPDATE, DELETE or MERGE.
  copy,
  procedure,  ///< CALL or DO, which may commit outside a transaction block.
  begin,
  commit,  ///< Also END and PREPARE TRANSACTION.
  rollback,
  rollback_to_savepoint,
  other,
};

statement_kind kind_of(std::string_view sql) noexcept;

inline bool ends_transaction(statement_kind kind) noexcept {
  return kind == statement_kind::commit || kind == statement_kind::rollback;
}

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

/// The size of the WITH clause that starts a statement which writes, in that clause or after it.
/// Otherwise 0.
std::size_t size_of_writing_with(std::string_view sql) noexcept;

/// One statement without the semicolons around it. It may end in a line comment.
std::string_view without_semicolons(std::string_view sql) noexcept;

/// Whether its first words are one of these phrases, which are in lower case.
bool starts_with_any(std::string_view sql,
                     std::initializer_list<std::string_view> phrases) noexcept;

/// Those that are not empty. A function's BEGIN ATOMIC body is part of its statement.
std::vector<std::string_view> statements_of(std::string_view script,
                                            backslashes strings = backslashes::are_text);

/// The names in an expression that may be those of columns, as the server would fold them.
std::vector<std::string> columns_named_in(std::string_view expression);

/// The digits of each `$1`, as views of `sql`.
std::vector<std::string_view> placeholders_in(std::string_view sql);

/// The lowest number up to `count` that has no placeholder, or 0.
std::size_t first_unused_parameter(std::string_view sql, std::size_t count, backslashes strings);

}  // namespace pgflume::session
