// The options of an ADBC statement, and how long each lasts.
#include "statement_options.hpp"

#include <algorithm>
#include <charconv>
#include <cstdio>

#include <pgflume/sql_tokens.hpp>

namespace pgflume::adbc {
namespace {

constexpr std::string_view cast_prefix = "pgflume.cast.";
constexpr std::string_view partition_count_option = "pgflume.partitions";
constexpr std::string_view split_option = "pgflume.partition.split_by";
constexpr std::string_view where_option = "pgflume.partition.where";
constexpr std::string_view settings_option = "pgflume.partition.settings";
constexpr std::string_view conflict_option = "pgflume.ingest.on_conflict";
constexpr std::string_view key_option = "pgflume.ingest.key";
constexpr std::string_view truncate_option = "pgflume.ingest.truncate";
// Only the Python package sets these four, on a statement and a session that are made for them.
constexpr std::string_view jobs_option = "pgflume.read.jobs";
constexpr std::string_view table_option = "pgflume.read.table";
constexpr std::string_view columns_option = "pgflume.read.columns";
constexpr std::string_view snapshot_option = "pgflume.read.snapshot";
constexpr std::string_view batch_size_option = "adbc.postgresql.batch_size_hint_bytes";
// Apache's driver chooses between its ways to do one job with these. Ours has one way for each.
constexpr std::string_view idle_flags[] = {"adbc.postgresql.use_copy",
                                           "adbc.postgresql.disable_decimal_fast_path"};
constexpr std::string_view text_options[] = {split_option,
                                             where_option,
                                             settings_option,
                                             table_option,
                                             snapshot_option,
                                             ADBC_INGEST_OPTION_TARGET_DB_SCHEMA,
                                             ADBC_INGEST_OPTION_TARGET_CATALOG};

bool is_for_one_subject(std::string_view key) {
  return key.starts_with(cast_prefix) || key == split_option || key == where_option ||
         key == settings_option || key.starts_with("pgflume.ingest.");
}

arrow_cast parse_cast(std::string_view key, const std::string& type) {
  arrow_cast cast{std::string{key.substr(cast_prefix.size())}};
  if (type == "text") return cast;
  cast.type = type == "double" ? arrow_cast_type::float64 : arrow_cast_type::decimal;
  int used = 0;
  if (type == "double" ||
      (std::sscanf(type.c_str(), "decimal(%3d,%3d)%n", &cast.precision, &cast.scale, &used) == 2 &&
       std::cmp_equal(used, type.size()))) {
    return cast;
  }
  throw failure{ADBC_STATUS_INVALID_ARGUMENT,
                "a cast is text, double or decimal(P,S), not " + type};
}

// Gives 0 for anything but a whole number.
std::uint64_t number_in(std::string_view given) {
  std::uint64_t number = 0;
  const char* const end = given.data() + given.size();
  return std::from_chars(given.data(), end, number).ptr == end ? number : 0;
}

// Reads names as SQL writes them, between commas.
std::vector<std::string> names_in(std::string_view key, std::string_view list) {
  const std::vector<sql_token> tokens = sql_tokens(list);
  std::vector<std::string> names;
  for (std::size_t at = 0; at < tokens.size(); at += 2) {
    const bool is_last = at + 1 == tokens.size();
    if (tokens[at].name.empty() ||
        (!is_last && (tokens[at + 1].text != "," || at + 2 == tokens.size()))) {
      throw failure{ADBC_STATUS_INVALID_ARGUMENT,
                    std::string{key} + " is a list of names as in SQL, between commas"};
    }
    names.push_back(tokens[at].name);
  }
  return names;
}

conflict_action parse_conflict(std::string_view action) {
  if (action == "update") return conflict_action::update;
  if (action == "skip") return conflict_action::skip;
  if (action == "fail" || action.empty()) return conflict_action::fail;
  throw failure{ADBC_STATUS_INVALID_ARGUMENT, "on_conflict is update, skip or fail"};
}

void check_option(std::string_view key, const std::string& value) {
  const auto require = [&](bool holds, const char* rule) {
    if (!holds) throw failure{ADBC_STATUS_INVALID_ARGUMENT, std::string{key} + " is " + rule};
  };
  if (key.starts_with(cast_prefix)) {
    if (!value.empty()) parse_cast(key, value);
  } else if (key == conflict_option) {
    parse_conflict(value);
  } else if (key == key_option || key == columns_option) {
    names_in(key, value);
  } else if (key == partition_count_option || key == jobs_option) {
    require(number_in(value) > 0 && number_in(value) <= 100'000, "from 1 to 100000");
  } else if (key == batch_size_option) {
    require(number_in(value) > 0, "a number of bytes");
  } else if (key == ADBC_INGEST_OPTION_MODE) {
    require(value == ADBC_INGEST_OPTION_MODE_CREATE || value == ADBC_INGEST_OPTION_MODE_APPEND ||
                value == ADBC_INGEST_OPTION_MODE_REPLACE ||
                value == ADBC_INGEST_OPTION_MODE_CREATE_APPEND,
            "one of ADBC's four modes");
  } else if (key == ADBC_INGEST_OPTION_TEMPORARY || key == round_option || key == truncate_option ||
             std::ranges::count(idle_flags, key) != 0) {
    parse_flag(key, value.c_str());
  } else if (std::ranges::count(text_options, key) == 0) {
    refuse_option(key);
  }
}

}  // namespace

void statement_options::set(std::string_view key, const char* value) {
  const std::string text = value != nullptr ? value : "";
  check_option(key, text);
  given_.insert_or_assign(std::string{key}, given_option{text});
}

std::optional<std::string> statement_options::get(std::string_view key) const {
  if (const auto found = given_.find(key); found != given_.end()) return found->second.value;
  if (key == ADBC_INGEST_OPTION_MODE) return ADBC_INGEST_OPTION_MODE_CREATE;
  if (key == batch_size_option) return std::to_string(arrow_options{}.batch_bytes);
  return std::nullopt;
}

void statement_options::use_for(const std::string& subject) {
  for (auto& [key, option] : given_) {
    if (!option.subject && is_for_one_subject(key)) option.subject = subject;
  }
  std::erase_if(given_,
                [&](const auto& each) { return each.second.subject.value_or(subject) != subject; });
}

void statement_options::forget_truncation() { given_.erase(std::string{truncate_option}); }

arrow_options statement_options::for_result() const {
  constexpr std::uint64_t largest_batch = std::uint64_t{1} << 30;
  arrow_options options{.common_types = true};
  for (const auto& [key, option] : given_) {
    if (key == batch_size_option)
      options.batch_bytes = std::min(number_in(option.value), largest_batch);
    if (key.starts_with(cast_prefix) && !option.value.empty())
      options.casts.push_back(parse_cast(key, option.value));
  }
  return options;
}

partition_request statement_options::for_partitions() const {
  partition_request request;
  if (const auto count = get(partition_count_option))
    request.count = static_cast<std::uint32_t>(number_in(*count));
  request.split_by = get(split_option).value_or("");
  request.where = get(where_option).value_or("");
  request.settings = get(settings_option).value_or("");
  return request;
}

std::optional<table_export_options> statement_options::for_reading() const {
  const std::optional<std::string> jobs = get(jobs_option);
  if (!jobs) return std::nullopt;
  return table_export_options{.each = {.snapshot = get(snapshot_option).value_or("")},
                              .jobs = static_cast<std::uint32_t>(number_in(*jobs)),
                              .enable_row_security = true};
}

table_selection statement_options::rows_to_read(const std::string& sql,
                                                std::vector<std::string> parameters) const {
  return {.name = get(table_option).value_or(""),
          .columns = names_in(columns_option, get(columns_option).value_or("")),
          .where = get(where_option).value_or(""),
          .parameters = std::move(parameters),
          .split_by = get(split_option).value_or(""),
          .sql = sql};
}

ingest_request statement_options::for_ingest(const std::string& table,
                                             bool rounds_by_default) const {
  const auto name = [&](std::string_view key) { return get(key) == "" ? std::nullopt : get(key); };
  const auto flag = [&](std::string_view key, bool unset) {
    const std::optional<std::string> value = get(key);
    return value ? parse_flag(key, value->c_str()) : unset;
  };
  return {.table = table,
          .schema = name(ADBC_INGEST_OPTION_TARGET_DB_SCHEMA),
          .catalog = name(ADBC_INGEST_OPTION_TARGET_CATALOG),
          .mode = get(ADBC_INGEST_OPTION_MODE).value_or(""),
          .is_temporary = flag(ADBC_INGEST_OPTION_TEMPORARY, false),
          .rounds = flag(round_option, rounds_by_default),
          .truncates = flag(truncate_option, false),
          .on_conflict = parse_conflict(get(conflict_option).value_or("")),
          .key = names_in(key_option, get(key_option).value_or(""))};
}

}  // namespace pgflume::adbc
