// Compares two sets of rows by their hashes, which the servers work out, so that no row travels.
#include "load/verify/row_set.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <future>
#include <map>

#include "base/sql_text.hpp"

namespace pgflume::load {
namespace {

constexpr std::size_t most_named_rows = 10;
constexpr std::size_t longest_named_key = 200;
/// So few rows may each have a bucket of their own.
constexpr std::uint64_t most_listed_rows = 20'000;
constexpr int bits_a_pass = 12;

// Unlike trim_scale(), this takes an array too, and whatever type the target's column has.
std::string without_last_zeros_sql(const std::string& column) {
  return "pg_catalog.regexp_replace(" + column +
         R"(::pg_catalog.text collate "C", '([.]0+|(?<=[.][0-9]*[1-9])0+)(?![0-9])', '', 'g'))";
}

std::string value_sql(const row_set& rows, const std::string& name) {
  const std::string column = quote_identifier(name);
  return rows.trimmed.contains(name) ? without_last_zeros_sql(column) : column;
}

// Gives SQL for the bytes of these columns' text, in UTF-8 unless their encoding is unknown.
std::string row_bytes_sql(const row_set& rows, const std::vector<std::string>& columns) {
  std::string values;
  for (const std::string& name : columns) append_item(values, value_sql(rows, name));
  std::string sent = "pg_catalog.textsend(row(" + values + ")::pg_catalog.text)";
  if (rows.encoding == "UTF8" || rows.encoding == "SQL_ASCII") return sent;
  return "pg_catalog.convert(" + sent + ", " + quote_literal(rows.encoding) + ", 'UTF8')";
}

// Each value's hash is the seed of the next one's, which spares the server the quoting of a row's
// text. Unlike a cast, concat() gives the type's own text, but for NULL an empty one.
std::string row_hash_sql(const row_set& rows, const std::vector<std::string>& columns) {
  if (!rows.hashes_text) {
    return "('x' || pg_catalog.encode(pg_catalog.substr(pg_catalog.sha256(" +
           row_bytes_sql(rows, columns) + "), 1, 8), 'hex'))::pg_catalog.bit(64)::pg_catalog.int8";
  }
  std::string calls;
  for (const std::string& name : columns) {
    calls += "pg_catalog.hashtextextended(pg_catalog.concat(" + value_sql(rows, name) +
             ") collate \"C\", pg_catalog.num_nulls(" + quote_identifier(name) + ") # ";
  }
  return calls + '0' + std::string(columns.size(), ')');
}

// A sum of hashes, unlike their XOR, also counts a row that is there twice.
std::string digest_sql(const row_set& rows) {
  return "pg_catalog.count(*), coalesce(pg_catalog.sum(" + row_hash_sql(rows, rows.columns) +
         "), 0)::pg_catalog.text";
}

// Gives the source's answer and then the target's. Two servers work at the same time.
std::array<result, 2> ask_both(const row_set& source, const row_set& target,
                               const std::function<result(const row_set&)>& ask) {
  if (&source.db == &target.db) return {ask(source), ask(target)};
  std::future<result> theirs = std::async(std::launch::async, ask, std::cref(source));
  try {
    const result ours = ask(target);
    return {theirs.get(), ours};
  } catch (...) {
    source.db.cancel();
    throw;
  }
}

/// One pass over the rows. The bits of `mask` in the hash of a row's key number the row's bucket.
struct bucket_pass {
  bool is_last() const noexcept { return mask == -1; }

  std::int64_t mask = 0;
  /// Only the rows of these buckets of the pass before are looked at.
  std::int64_t outer_mask = 0;
  std::string outer_buckets{};
};

result fetch_buckets(const row_set& rows, const std::vector<std::size_t>& key,
                     const bucket_pass& pass) {
  std::vector<std::string> columns;
  columns.reserve(key.size());
  for (const std::size_t at : key) columns.push_back(rows.columns[at]);
  const std::string masked = row_hash_sql(rows, columns) + " & ";
  std::string list = digest_sql(rows) + ", " + masked + std::to_string(pass.mask);
  if (pass.is_last()) {
    list += ", pg_catalog.decode(pg_catalog.min(pg_catalog.encode(pg_catalog.substr(" +
            row_bytes_sql(rows, columns) + ", 1, " + std::to_string(longest_named_key + 1) +
            "), 'hex')), 'hex')";
  }
  exporter::row_scope scope = rows.scope;
  if (pass.outer_mask != 0) {
    append_item(
        scope.condition,
        masked + std::to_string(pass.outer_mask) + " = any ('{" + pass.outer_buckets + "}')",
        " and ");
  }
  query grouped = exporter::select_list(list, rows.selection, scope);
  detail::access::state(grouped).sql += " group by 3";
  // The planner expects as many buckets as there are keys, and so might sort the whole table.
  rows.db.execute("set local enable_sort = off");
  result found = rows.db.fetch(grouped.with_result_formats({wire_format::binary}));
  rows.db.execute("set local enable_sort to default");
  return found;
}

/// What the source and the target have in one bucket.
struct bucket_pair {
  std::array<std::int64_t, 2> rows{};
  std::array<std::string, 2> checksums{};
  std::string key{};
};

std::map<std::int64_t, bucket_pair> differing_buckets(const std::array<result, 2>& sides) {
  std::map<std::int64_t, bucket_pair> buckets;
  for (std::size_t side = 0; side < sides.size(); ++side) {
    for (const row_view each : sides[side]) {
      bucket_pair& bucket = buckets[each[2].as<std::int64_t>()];
      bucket.rows[side] = each[0].as<std::int64_t>();
      bucket.checksums[side] = each[1].bytes();
      if (each.size() > 3) bucket.key = each[3].bytes();
    }
  }
  std::erase_if(buckets, [](const auto& each) {
    return each.second.checksums[0] == each.second.checksums[1];
  });
  while (buckets.size() > most_named_rows) buckets.erase(buckets.begin());
  return buckets;
}

row_difference difference_in(bucket_pair bucket) {
  if (bucket.key.size() > longest_named_key) {
    std::size_t end = longest_named_key;
    while (end > 0 && (bucket.key[end] & 0xc0) == 0x80) --end;  // That byte continues a character.
    bucket.key = bucket.key.substr(0, end) + "...";
  }
  if (bucket.rows[0] == bucket.rows[1]) return {bucket.key, row_state::changed};
  return {bucket.key, bucket.rows[0] > bucket.rows[1] ? row_state::missing : row_state::extra};
}

}  // namespace

// The server's own hash of a text depends on the machine, and on the database's encoding.
void compare_rows(row_set& source, row_set& target, table_comparison& found) {
  const auto sample = [](const row_set& rows) {
    return rows.encoding + rows.db.fetch_value<std::string>(
                               "select pg_catalog.current_setting('server_encoding') || "
                               "pg_catalog.hashtextextended('a text of several words', 0)");
  };
  source.hashes_text = target.hashes_text = sample(source) == sample(target);
  const auto [theirs, ours] = ask_both(source, target, [](const row_set& rows) {
    return rows.db.fetch(exporter::select_list(digest_sql(rows), rows.selection, rows.scope));
  });
  found.source_rows = static_cast<std::uint64_t>(theirs[0][0].as<std::int64_t>());
  const auto target_rows = static_cast<std::uint64_t>(ours[0][0].as<std::int64_t>());
  found.target_rows = target_rows;
  if (target_rows != found.source_rows) {
    found.difference = "its rows number " + std::to_string(target_rows) + ", and the source's " +
                       std::to_string(found.source_rows);
  } else if (ours[0][1].bytes() != theirs[0][1].bytes()) {
    found.difference = "it has as many rows as the source, but other values";
  }
}

// Each pass splits a few buckets that differ into 4,096 each, until so few rows are left that each
// key can have its own. So memory is bounded, and a billion rows take three passes.
std::vector<row_difference> find_differing_rows(const row_set& source, const row_set& target,
                                                const std::vector<std::size_t>& key,
                                                std::uint64_t rows, const detail::job_state& job) {
  bucket_pass pass;
  std::map<std::int64_t, bucket_pair> buckets;
  for (int bits = bits_a_pass; !pass.is_last() && rows != 0; bits += bits_a_pass) {
    job.check();
    pass.mask = rows <= most_listed_rows || bits >= 64 ? -1 : (std::int64_t{1} << bits) - 1;
    buckets = differing_buckets(ask_both(
        source, target, [&](const row_set& side) { return fetch_buckets(side, key, pass); }));
    pass = {pass.mask, pass.mask, ""};
    rows = 0;
    for (const auto& [number, bucket] : buckets) {
      append_item(pass.outer_buckets, std::to_string(number));
      rows += static_cast<std::uint64_t>(std::ranges::max(bucket.rows));
    }
  }
  std::vector<row_difference> found;
  found.reserve(buckets.size());
  for (const auto& [number, bucket] : buckets) found.push_back(difference_in(bucket));
  std::ranges::sort(found, {}, &row_difference::key);
  return found;
}

}  // namespace pgflume::load
