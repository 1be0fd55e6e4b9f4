// Has the server parse a query, and judges from its tree what the query's rows depend on.
#include "catalog/query_tree.hpp"

#include <algorithm>
#include <charconv>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include <pgflume/sql_tokens.hpp>

#include "base/ascii.hpp"
#include "catalog/asking.hpp"
#include "client/engine.hpp"

namespace pgflume::catalog {
namespace {

/// One field of a node, in the server's own names, such as `FUNCEXPR`, `funcid` and `1299`.
struct tree_field {
  std::string node;
  std::string name;
  /// The value's first token: `<>` if there is none, and `{` or `(` for a node or a list.
  /// A constant that is not NULL has one more field, `constbytes`, with its value as it is stored.
  std::string value;
  /// The value as a number, or 0.
  oid id = 0;
};

/// While it lives, the connection's notices come here, and not to the caller's handler.
class tree_listener {
 public:
  explicit tree_listener(connection& db)
      : handler_(detail::access::state(db)->listeners.on_notice), callers_(handler_) {
    db.on_notice([this](const diagnostic& notice) {
      // The server never translates this message.
      if (notice.message == "rewritten parse tree:") last_tree = notice.detail;
    });
  }
  tree_listener(const tree_listener&) = delete;
  tree_listener& operator=(const tree_listener&) = delete;
  ~tree_listener() { handler_ = std::move(callers_); }

  std::string last_tree;

 private:
  std::shared_ptr<const notice_handler>& handler_;
  std::shared_ptr<const notice_handler> callers_;
};

// A bracket is a token by itself. Inside a name, a backslash protects a bracket or a space.
std::string_view take_tree_token(std::string_view& text) {
  ascii::take_while(text, ascii::is_space);
  std::size_t size = 0;
  while (size < text.size() && !ascii::is_space(text[size]) &&
         std::string_view{"(){}"}.find(text[size]) == std::string_view::npos) {
    size += text[size] == '\\' ? 2U : 1U;
  }
  const std::string_view token = text.substr(0, std::max<std::size_t>(size, 1));
  text.remove_prefix(token.size());
  return token;
}

// A constant's bytes follow its size, as numbers between square brackets.
std::string take_constant_bytes(std::string_view& text) {
  std::string bytes;
  take_tree_token(text);
  for (std::string_view token; !(token = take_tree_token(text)).empty() && token != "]";) {
    int byte = 0;
    std::from_chars(token.data(), token.data() + token.size(), byte);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::vector<tree_field> fields_of_tree(std::string_view text) {
  std::vector<tree_field> fields;
  std::vector<std::string> open_nodes;
  for (std::string_view before, token; !(token = take_tree_token(text)).empty(); before = token) {
    if (before == "{") open_nodes.emplace_back(token);
    if (open_nodes.empty()) continue;
    if (before.starts_with(':')) {
      fields.push_back({open_nodes.back(), std::string{before.substr(1)}, std::string{token}});
      std::from_chars(token.data(), token.data() + token.size(), fields.back().id);
    }
    if (before == ":constvalue" && open_nodes.back() == "CONST" && token != "<>")
      fields.push_back({"CONST", "constbytes", take_constant_bytes(text)});
    if (token == "}") open_nodes.pop_back();
  }
  return fields;
}

// Views and row security policies are expanded in the tree. A temporary view would hold the same
// one, but a standby cannot make a view, and a view takes no parameters.
std::vector<tree_field> read_query_tree(connection& db, const query& statement) {
  tree_listener listener{db};
  db.execute_script(
      "savepoint pgflume_tree; set local client_min_messages = log; "
      "set local debug_pretty_print = off; set local debug_print_rewritten = on");
  listener.last_tree.clear();
  db.describe(statement);
  const std::string tree = std::exchange(listener.last_tree, {});
  db.execute_script("rollback to pgflume_tree; release pgflume_tree");
  return fields_of_tree(tree);
}

bool names_function(const tree_field& field) {
  return ascii::is_among(field.name, {"funcid", "opfuncid", "aggfnoid", "winfnoid"});
}

// The arguments are the query's functions, the types that it casts to by way of text, and its
// relations. The server's own objects have OIDs below 16384.
//
// - A stable function may read the clock or the session. Of the server's own, those that do so take
//   no argument or are not parallel safe, but for age(). The others depend only on settings.
// - A tree lacks the default arguments of a call.
// - An aggregate is free of the rows' order if it picks an extreme, or is exact enough to be
// undone.
// - Text that becomes a date as the query runs may be 'now', as in the views of old servers.
constexpr const char* unrepeatable_object_sql = R"(
with recursive relations (id) as (
  select pg_catalog.unnest($3::pg_catalog.oid[])
  union
  select inhrelid from relations join pg_catalog.pg_inherits on inhparent = id)
select proname || '()' from pg_catalog.pg_proc p
where p.oid = any ($1::pg_catalog.oid[]) and not case
  when prokind = 'a' then p.oid < 16384 and exists (
    select from pg_catalog.pg_aggregate
    where aggfnoid = p.oid and (aggsortop <> 0 or aggminvtransfn <> 0))
  when provolatile = 'i' then p.oid < 16384 or pronargdefaults = 0
  else provolatile = 's' and p.oid < 16384 and pronargs > 0 and proparallel = 's'
    and proname <> 'age' end
union all
select 'a cast from text to ' || pg_catalog.format_type(t.oid, null)
from pg_catalog.pg_type t join pg_catalog.pg_proc p on p.oid = typinput
where t.oid = any ($2::pg_catalog.oid[]) and provolatile <> 'i'
union all
select case relkind when 'f' then 'the foreign table ' else 'the sequence ' end || relname
from relations join pg_catalog.pg_class c on c.oid = id where relkind in ('f', 'S')
order by 1 limit 1)";

// These nodes give a result that follows from their operands, in whatever order the rows come. Some
// had a shorter name before PostgreSQL 16. A node that a later server adds is not vouched for.
bool is_plain_node(std::string_view node) {
  constexpr std::string_view plain =
      " AGGREF ALIAS ARRAY ARRAYCOERCEEXPR ARRAYEXPR BOOLEANTEST BOOLEXPR CASE CASEEXPR"
      " CASETESTEXPR CASEWHEN COALESCE COALESCEEXPR COERCETODOMAIN COERCEVIAIO COLLATE COLLATEEXPR"
      " COMMONTABLEEXPR CONST CONVERTROWTYPEEXPR DISTINCTEXPR FIELDSELECT FROMEXPR FUNCEXPR"
      " GROUPINGFUNC GROUPINGSET JOINEXPR MINMAX MINMAXEXPR NAMEDARGEXPR NULLIFEXPR NULLTEST OPEXPR"
      " PARAM QUERY RANGETBLENTRY RANGETBLFUNCTION RANGETBLREF RELABELTYPE ROW ROWCOMPARE"
      " ROWCOMPAREEXPR ROWEXPR RTE RTEPERMISSIONINFO SCALARARRAYOPEXPR SETOPERATIONSTMT"
      " SORTGROUPCLAUSE SQLVALUEFUNCTION SUBLINK SUBSCRIPTINGREF TARGETENTRY VAR WHEN ";
  return plain.find(std::string{" "}.append(node).append(" ")) != std::string_view::npos;
}

std::string_view unrepeatable_clause(const tree_field& field) {
  const auto& [node, name, value, id] = field;
  if ((name == "limitCount" || name == "limitOffset") && value == "{") return "LIMIT or OFFSET";
  if (name == "hasDistinctOn" && value == "true") return "DISTINCT ON";
  if (name == "hasWindowFuncs" && value == "true") return "a window function";
  if (name == "tablesample" && value == "{") return "TABLESAMPLE";
  // Those of type `name` are current_user and its kin.
  if (node == "SQLVALUEFUNCTION" && name == "type" && value != "19") return "the current time";
  return is_plain_node(node) ? std::string_view{} : "a kind of expression that is not known here";
}

// The server reads these four values of a date or a time off its clock before it builds the tree,
// which then shows an ordinary constant. So they alone must be found by their spelling.
bool names_the_present(std::string_view value) {
  while (!value.empty()) {
    ascii::take_while(value, [](char byte) { return !ascii::is_letter(byte); });
    if (ascii::is_among(ascii::take_while(value, ascii::is_letter),
                        {"now", "today", "tomorrow", "yesterday"})) {
      return true;
    }
  }
  return false;
}

bool has_value_from_clock(const connection& db, const query& statement,
                          const std::vector<std::string>& parameters) {
  const bool has_standard_strings = db.reported_setting("standard_conforming_strings") != "off";
  const auto is_from_clock = [](const sql_token& token) {
    return token.kind == sql_token_kind::string && names_the_present(token.text);
  };
  return std::ranges::any_of(parameters, names_the_present) ||
         std::ranges::any_of(sql_tokens(statement.sql(), has_standard_strings), is_from_clock);
}

// The arguments are the query's functions and relations. The server's own objects have OIDs below
// 16384, and it marks those that need a session's state as unfit for parallel workers; of these,
// the volatile and restricted ones, such as random(), differ on every run anyway. IMMUTABLE is
// believed only of an extension, since people declare it of a policy's helper to make that faster.
constexpr const char* session_objects_sql = R"(
select coalesce(opaque.name, ''),
  coalesce((select pg_catalog.min(relname::pg_catalog.text) from pg_catalog.pg_class own
    where relnamespace = pg_catalog.pg_my_temp_schema() and (own.oid = any ($2::pg_catalog.oid[])
      or opaque.name is not null and exists (select from pg_catalog.pg_class hidden
        where hidden.relname = own.relname and hidden.relpersistence <> 't'))), ''),
  exists (select from pg_catalog.pg_class c where c.oid = any ($2) and relrowsecurity)
    or exists (select from pg_catalog.pg_proc p where p.oid = any ($1) and provolatile <> 'i')
from (
  select pg_catalog.min(proname || '()') from pg_catalog.pg_proc p
  where p.oid = any ($1::pg_catalog.oid[]) and case
    when p.oid < 16384 then proname = 'current_setting' or proparallel = 'u'
      or proparallel = 'r' and provolatile <> 'v'
    else provolatile <> 'i' or not exists (select from pg_catalog.pg_depend
      where classid = p.tableoid and objid = p.oid and deptype = 'e') end) as opaque (name))";

// The arguments are the query's functions and relations.
constexpr const char* statement_objects_sql = R"(
with recursive relations (id) as (
  select pg_catalog.unnest($2::pg_catalog.oid[])
  union
  select inhrelid from relations join pg_catalog.pg_inherits on inhparent = id)
select array(table relations), pg_catalog.count(*) > 0,
  pg_catalog.bool_or(provolatile = 's') is true
from pg_catalog.pg_proc p where p.oid = any ($1::pg_catalog.oid[])
  and (p.oid = 'pg_catalog.statement_timestamp'::pg_catalog.regproc or provolatile <> 'i'
    and p.oid >= 16384 and prolang not in (
      select oid from pg_catalog.pg_language where lanname in ('c', 'internal'))))";

bool is_current_setting(oid function) { return function == 2077 || function == 3294; }

// `fields` starts at a function's OID. The name is a `text`, which has a header of four bytes, and
// is in the server's encoding, which only in ASCII is certain to be the client's.
std::optional<std::string> constant_setting_name(std::span<const tree_field> fields) {
  const auto arguments = std::ranges::find(fields, "args", &tree_field::name);
  const auto value = std::find_if(arguments, fields.end(), [](const tree_field& each) {
    return each.name == "constbytes" || (each.node != "CONST" && each.name != "args");
  });
  if (value == fields.end() || value->name != "constbytes" || value->value.size() < 4) return {};
  const std::string name = value->value.substr(4);
  return ascii::is_all_ascii(name) ? std::optional{name} : std::nullopt;
}

}  // namespace

std::string unrepeatable_part(connection& db, const query& statement,
                              const std::vector<std::string>& parameters) {
  if (has_value_from_clock(db, statement, parameters)) return "a value such as 'now' or 'today'";
  const std::vector<tree_field> tree = read_query_tree(db, statement);
  if (tree.empty()) return "SQL whose tree the server did not send";
  std::vector<oid> functions;
  std::vector<oid> types;
  std::vector<oid> relations;
  for (const tree_field& field : tree) {
    if (const std::string_view clause = unrepeatable_clause(field); !clause.empty())
      return std::string{clause};
    const auto& [node, name, value, id] = field;
    if (names_function(field)) functions.push_back(id);
    if (name == "resulttype" && node == "COERCEVIAIO") types.push_back(id);
    if (name == "relid") relations.push_back(id);
  }
  const std::vector<result> found = client::fetch_together(
      db, undone({without_jit, {unrepeatable_object_sql, functions, types, relations}}));
  return found[2].size() == 0 ? std::string{} : found[2][0][0].as<std::string>();
}

session_dependence find_session_dependence(connection& db, const query& statement) {
  const std::vector<tree_field> tree = read_query_tree(db, statement);
  if (tree.empty()) throw error{"the server did not send the query's tree"};
  session_dependence found;
  std::vector<oid> functions;
  std::vector<oid> relations;
  for (std::size_t at = 0; at < tree.size(); ++at) {
    const auto& [node, name, value, id] = tree[at];
    found.depends_on_user |= node == "SQLVALUEFUNCTION";
    if (name == "relid") relations.push_back(id);
    if (!names_function(tree[at])) continue;
    const std::optional<std::string> setting =
        name == "funcid" && is_current_setting(id)
            ? constant_setting_name(std::span{tree}.subspan(at))
            : std::nullopt;
    setting ? found.settings.push_back(*setting) : functions.push_back(id);
  }
  const auto [function, table, sees_user] =
      db.fetch_one<std::string, std::string, bool>({session_objects_sql, functions, relations});
  found.opaque_function = function;
  found.temporary_table = table;
  found.depends_on_user |= sees_user || !function.empty() || !found.settings.empty();
  return found;
}

bool statement_dependence::reads_any_of(const std::vector<oid>& tables) const {
  return std::ranges::find_first_of(relations, tables) != relations.end();
}

statement_dependence find_statement_dependence(connection& db, const query& statement) {
  const std::vector<tree_field> tree = read_query_tree(db, statement);
  if (tree.empty()) return {.runs_user_code = true, .sees_statement = true};
  std::vector<oid> functions;
  std::vector<oid> relations;
  for (const tree_field& field : tree) {
    if (names_function(field)) functions.push_back(field.id);
    if (field.name == "relid") relations.push_back(field.id);
  }
  auto [read, runs_user_code, sees_statement] =
      db.fetch_one<std::vector<oid>, bool, bool>({statement_objects_sql, functions, relations});
  return {std::move(read), runs_user_code, sees_statement};
}

}  // namespace pgflume::catalog
