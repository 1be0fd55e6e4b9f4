// Cuts a table into ranges of its pages, or of a column's values.
#include "export/ranges.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include <pgflume/identifier.hpp>

#include "base/remedy_text.hpp"
#include "catalog/result_types.hpp"

namespace pgflume::exporter {
namespace {

constexpr std::uint64_t ranges_each = 16;
constexpr std::uint64_t fewest_pages = 8;
constexpr std::uint64_t most_pages = 16384;
// A range's query plans and opens every member, which is to stay a small part of its work.
constexpr std::uint64_t fewest_pages_a_member = 32;

/// How a type's values lie on a line of doubles, in SQL with `@` for the operand. A rounding only
/// moves a bound, which both of its ranges share, so all that matters is that order is kept.
struct value_line {
  /// Leaves out NaN and the infinities, which sort beyond every bound.
  std::string_view is_finite;
  std::string_view to_number;
  std::string_view from_number;
  /// `from_number` takes these, and all between.
  double lowest;
  double highest;
  bool takes_fractions = false;
};

std::optional<value_line> line_of_type(oid type) {
  namespace oids = detail::oids;
  constexpr std::string_view finite = "@ > '-infinity' and @ < 'infinity'";
  constexpr std::string_view moderate = "@ between -1e300 and 1e300";
  constexpr std::string_view seconds = "pg_catalog.date_part('epoch', @)";
  switch (type) {
    case oids::int2:
    case oids::int4:
    case oids::int8:
      return value_line{"true", "@", "'@'::pg_catalog.int8", -9e18, 9e18};
    case oids::float4:
    case oids::float8:
      return value_line{moderate, "@", "'@'::pg_catalog.float8", -1e300, 1e300, true};
    case oids::numeric:
      return value_line{
          moderate, "pg_catalog.round(@, 300)", "'@'::pg_catalog.numeric", -1e300, 1e300, true};
    case oids::date:
      return value_line{finite, "@ - '2000-01-01'::pg_catalog.date",
                        "('2000-01-01'::pg_catalog.date + @)", -2.4e6, 2.1e9};
    case oids::timestamp:
      return value_line{finite,
                        seconds,
                        "pg_catalog.timezone('0'::pg_catalog.interval, pg_catalog.to_timestamp(@))",
                        -2.1e11,
                        9e12,
                        true};
    case oids::timestamptz:
      return value_line{finite, seconds, "pg_catalog.to_timestamp(@)", -2.1e11, 9e12, true};
    case oids::time:
      return value_line{"true", seconds,
                        "('00:00'::pg_catalog.time + pg_catalog.make_interval(secs => @))", 0,
                        86399};
    case oids::timetz:
      return value_line{"true", seconds,
                        "('00:00+00'::pg_catalog.timetz + pg_catalog.make_interval(secs => @))", 0,
                        86399};
    default:
      return std::nullopt;
  }
}

std::string with_operand(std::string_view pattern, const std::string& operand) {
  std::string sql;
  for (const char byte : pattern) byte == '@' ? sql.append(operand) : sql.append(1, byte);
  return sql;
}

std::string shortest_digits(double number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

std::string bound_sql(const value_line& line, double number) {
  return with_operand(line.from_number,
                      line.takes_fractions
                          ? shortest_digits(number)
                          : std::to_string(static_cast<std::int64_t>(std::ceil(number))));
}

// Shares may be run by different releases and processors, so this must never change, and it leaves
// the compiler no choice of rounding.
double step_between(double low, double high, std::uint32_t step, std::uint32_t steps) {
  if (step == steps) return high;
  return std::min(std::fma(high - low, static_cast<double>(step) / steps, low), high);
}

std::pair<double, double> find_extent(connection& db, const table_selection& selection,
                                      row_scope scope, const value_line& line) {
  const std::string name = quote_identifier(selection.split_by);
  const auto end_sql = [&](const std::string& aggregate) {
    return "coalesce((" + with_operand(line.to_number, aggregate + '(' + name + ')') +
           ")::pg_catalog.float8, 0)";
  };
  scope.condition.append(scope.condition.empty() ? "" : " and ")
      .append(with_operand(line.is_finite, name));
  const row ends = db.fetch_one(
      select_list(end_sql("pg_catalog.min") + ", " + end_sql("pg_catalog.max"), selection, scope)
          .with_result_formats({wire_format::binary}));
  const double low = std::clamp(ends[0].as<double>(), line.lowest, line.highest);
  return {low, std::clamp(ends[1].as<double>(), low, line.highest)};
}

// An empty bound is an open end. NULL goes with the lowest values, and NaN sorts above all.
std::string range_condition(const std::string& name, const std::string& from,
                            const std::string& to) {
  if (from.empty())
    return to.empty() ? "true" : '(' + name + " < " + to + " or " + name + " is null)";
  return name + " >= " + from + (to.empty() ? "" : " and " + name + " < " + to);
}

}  // namespace

std::vector<page_range> ranges_for_jobs(std::vector<std::uint64_t> pages, std::uint32_t jobs) {
  std::sort(pages.begin(), pages.end());
  const std::uint64_t total = std::accumulate(pages.begin(), pages.end(), std::uint64_t{0});
  const std::uint64_t worth_planning =
      pages.size() < 2 ? 0 : std::min(fewest_pages_a_member * pages.size(), total / jobs);
  const std::uint64_t work =
      std::max(std::clamp(total / (ranges_each * jobs), fewest_pages, most_pages), worth_planning);
  std::vector<page_range> ranges;
  for (std::uint64_t first = 0; !pages.empty() && first < pages.back(); first = ranges.back().end) {
    const auto members_left = static_cast<std::uint64_t>(
        pages.end() - std::upper_bound(pages.begin(), pages.end(), first));
    const std::uint64_t length = (work + members_left - 1) / members_left;
    ranges.push_back({first, std::min(first + length, pages.back())});
  }
  return ranges;
}

std::vector<page_range> ranges_for_share(const std::vector<std::uint64_t>& pages, table_part part) {
  const std::uint64_t size = pages.empty() ? 0 : *std::max_element(pages.begin(), pages.end());
  std::vector<page_range> ranges;
  // Stripes widen as they go, so small tables are spread and large ones take few queries.
  for (std::uint64_t first = 0, stripe = 0; first < size; ++stripe) {
    const std::uint64_t end =
        first + std::clamp(first / (ranges_each * part.count), fewest_pages, most_pages);
    if (stripe % part.count == part.number - 1) ranges.push_back({first, std::min(end, size)});
    first = end;
  }
  return ranges;
}

value_ranges split_by_values(connection& db, const table_selection& selection,
                             const row_scope& scope, std::uint32_t jobs, table_part part) {
  const std::string name = quote_identifier(selection.split_by);
  const column_list described = catalog::describe_result(db, select_list(name, selection));
  const std::optional<value_line> line = line_of_type(described[0].type_oid());
  if (!line) {
    throw usage_error{remedy_text("split_by") + " takes a column of numbers, dates or times, and " +
                      name + " is none"};
  }
  if (jobs == 1 && part.count == 1) return {};

  const auto [low, high] = find_extent(db, selection, scope, *line);
  const double first = step_between(low, high, part.number - 1, part.count);
  const double last = step_between(low, high, part.number, part.count);
  value_ranges found{{}, shortest_digits(low) + ' ' + shortest_digits(high)};
  std::string from = part.number == 1 ? "" : bound_sql(*line, first);
  for (std::uint32_t step = 1; step < jobs; ++step) {
    std::string to = bound_sql(*line, step_between(first, last, step, jobs));
    if (to == from) continue;
    found.conditions.push_back(range_condition(name, from, to));
    from = std::move(to);
  }
  found.conditions.push_back(
      range_condition(name, from, part.number == part.count ? "" : bound_sql(*line, last)));
  return found;
}

}  // namespace pgflume::exporter
