"""Usage: rejections.py ROOT COMPILER... Checks that each misuse gives exactly one compile error."""

import re
import sys
from pathlib import Path

from compiler import complaints

PRELUDE = """#include <algorithm>
#include <ranges>
#include <pgflume/pgflume.hpp>
#include <pgflume/structs.hpp>
using namespace pgflume;
using std::string_view;
template <int> struct odd { odd() {} };
struct base { int a; };
template <int> struct derived : base { int b; };
namespace views = std::views;
using std::pair;

template <int> struct named { int a; int b; };
#define NAMES(n) template <> struct pgflume::column_names<named<n>>
NAMES(0) { static constexpr std::array names{"a", "b"}; };
NAMES(1) { static constexpr std::array name{"a", "b"}; };
NAMES(2) { static constexpr std::array columns{"a", "b"}; };
NAMES(3) { private: [[maybe_unused]] static constexpr std::array names{"a", "b"}; };
NAMES(4) { std::array<string_view, 2> names{"a", "b"}; };
NAMES(5) { static constexpr auto names() { return std::array{"a", "b"}; } };
NAMES(6) { static constexpr std::array Names{"a", "b"}; };
NAMES(7) { static constexpr std::array names{"a"}; };
NAMES(8) { static constexpr const char* names[] = {"a", "b"}; };
NAMES(9) : column_names<named<0>> {};
NAMES(10) : column_names<base> {};
NAMES(11) { static constexpr std::array name{"a", "b"}; };

template <int> struct holder { enum class kind { a, b }; };
template <int n> using kind = typename holder<n>::kind;
#define LABELS(n, member, second, text) template <> struct pgflume::enum_labels<kind<n>> { \\
  static constexpr std::array member{pair{kind<n>::a, "a"}, pair{kind<n>::second, text}}; };
LABELS(0, labels, b, "b")
LABELS(1, labels, b, "a")
LABELS(2, labels, a, "b")
LABELS(3, names, b, "b")
template <> struct pgflume::enum_labels<kind<4>> { static constexpr std::array labels{"a", "b"}; };
template <> struct pgflume::enum_labels<kind<5>> : enum_labels<kind<0>> {};

template <> struct pgflume::codec<odd<8>> {
  static odd<8> from_text(string_view) { return {}; }
  bool accepts(oid) const { return false; }
};
"""

ACCEPTED = [
    "db.fetch(q)[0][0].as<int>();",
    'if (db.fetch(q)[0]["a"].bytes() == "x") return;',
    "row kept{db.fetch(q)[0]}; kept[0].as<string_view>(); kept.as<int, string_view>();",
    "db.fetch_one(q).as<int, std::string>();",
    "auto rows = db.stream<std::string>(q); std::ranges::max(rows);",
    "auto rows = db.stream<string_view>(q); std::ranges::count_if(rows, [](auto v) { return v.empty(); });",
    "db.for_each<int, float>(q, [](std::optional<long>, const double&) {});",
    "db.for_each<int>(q, [](double) {}); db.fetch<base>(q);",
    "db.fetch<named<0>>(q); db.fetch<named<8>>(q); db.fetch<named<9>>(q); db.fetch<named<10>>(q);",
    'db.fetch<std::vector<std::optional<kind<0>>>>({"", kind<0>::a});',
    "transact(db, [] {}); transact(db, [](transaction&) { return 1; }); transact(db, [](auto&) {});",
]

# Each has types of its own, because a compiler reports a failed instantiation only once.
REJECTED = [
    ("row_view kept = db.fetch(q)[0]; (void)kept;", "temporary_row"),
    ("auto kept = db.fetch(q)[0]; kept[0];", "temporary_row"),
    ("auto kept = db.fetch(q)[0][0]; kept.bytes();", "temporary_field|ref-qualifier"),
    ("field_view kept = db.fetch_one(q)[0]; (void)kept;", "temporary_field"),
    ("db.fetch(q).begin();", "deleted"),
    ("db.stream(q).begin();", "deleted"),
    ("db.batches(q).begin();", "deleted"),
    ("decimal{nullptr};", "deleted"),
    ("json{0};", "deleted"),
    ("json_view{nullptr};", "deleted"),
    ("uuid::parse(nullptr);", "deleted"),
    ("query{nullptr};", "deleted"),
    ("transaction{db};", "nodiscard"),
    ("transaction work{db}; savepoint{work};", "nodiscard"),
    ("db.for_each<long>(q, [](int) {});", "would narrow"),
    ("db.for_each<int, double>(q, [](int, float) {});", "would narrow"),
    ("db.for_each<std::optional<int>>(q, [](std::optional<unsigned>) {});", "would narrow"),
    ("db.for_each<int, long>(q, [](std::tuple<int, int>) {});", "would narrow"),
    ("db.fetch<derived<1>>(q);", "cannot read.*base class"),
    ("db.execute_many(q, std::vector<derived<2>>{});", "cannot send.*base class"),
    ("db.fetch(q)[0][0].as<string_view>();", "would dangle"),
    ("db.fetch_one(q)[0].as<std::optional<string_view>>();", "would dangle"),
    ("db.fetch_one(q).as<int, string_view>();", "would dangle"),
    ("db.fetch<string_view>(q);", "would dangle"),
    ("auto rows = db.stream<string_view>(q); std::ranges::max(rows);", "no match.*(max_fn|call to object)"),
    ("auto rows = db.cursor<int, string_view>(q); std::ranges::min(rows);", "no match.*(min_fn|call to object)"),
    ("db.stream<std::vector<string_view>>(q);", "cannot read"),
    ("db.fetch(q)[0][0].as<odd<1>>();", "cannot read"),
    ("db.fetch(q)[0].as<int, odd<2>>();", "cannot read"),
    ("db.fetch<odd<3>>(q);", "cannot read"),
    ("db.fetch_value<char>(q);", "cannot read"),
    ("db.for_each(q, [](int, odd<4>) {});", "cannot read"),
    ("db.for_each<odd<5>>(q, [](auto) {});", "cannot read"),
    ("db.for_each(q, [](auto) {});", "one plain signature"),
    ("db.for_each(q, [](int) { return true; });", "returns void"),
    ("db.for_each(q, [](int&) {});", "cannot pass a row"),
    ('db.execute({"", odd<6>{}});', "cannot send"),
    ("db.execute({\"\", 'c'});", "cannot send"),
    ("db.execute_many(q, std::vector<odd<7>>{});", "cannot send"),
    ("db.fetch<named<1>>(q);", "column_names needs a public"),
    ("db.for_each(q, [](const named<2>&) {});", "column_names needs a public"),
    ("db.fetch_value<named<3>>(q);", "column_names needs a public"),
    ('db.execute({"", named<4>{}});', "column_names needs a public"),
    ('db.copy_in<named<5>>("t");', "column_names needs a public"),
    ("db.stream<const named<6>>(q);", "column_names needs a public"),
    ("db.fetch_one(q).as<named<11>>();", "column_names needs a public"),
    ("db.fetch<named<7>>(q);", "one name for each member"),
    ("db.fetch<kind<1>>(q);", "repeats a label"),
    ('db.execute({"", kind<2>::a});', "repeats a value"),
    ("db.fetch<kind<3>>(q);", "enum_labels needs a public"),
    ("db.fetch<kind<4>>(q);", "enum_labels needs a public"),
    ("label_of(kind<5>::a);", "enum_labels needs a public"),
    ("db.fetch<odd<8>>(q);", r"accepts\(\) must be static"),
    ('db.execute("select $1", 7);', "put them in braces"),
    ('db.fetch_value<int>("select $1, $2", 7L, "x");', "put them in braces"),
    ("transact(db, [](connection&) {});", r"transact\(db, work\) takes nothing, or the guard"),
    ('blocking_pool pool{""}; transact(pool, [] {});', "takes the leased connection"),
]

# A stream whose first column is a view, for the standard's range adaptors.
PAIRS = "auto rows = db.stream<string_view, int>(q); const auto all = [](auto) { return true; }; (void)all;"

ACCEPTED_ADAPTORS = [
    f"{PAIRS} std::ranges::max(rows | views::values);",
    f"{PAIRS} std::ranges::max(rows | views::filter(all) | views::take(2) | views::elements<1>);",
    f"{PAIRS} for (string_view key : rows | views::keys | views::drop(1)) (void)key;",
    f"{PAIRS} for (auto [key, n] : rows | views::take_while(all)) db.execute({{key, n}});",
    f'{PAIRS} auto keys = rows | views::keys; (void)(std::ranges::find(keys, "x") == keys.end());',
    f"{PAIRS} std::ranges::for_each(rows | views::keys, [](auto v) {{ string_view& same = v; (void)same; }});",
    f"{PAIRS} std::ranges::max(rows | views::keys | views::transform([](auto v) {{ return std::string{{v}}; }}));",
    f'{PAIRS} std::ranges::max(rows | views::transform([](auto) {{ return string_view{{"x"}}; }}) | views::take(2));',
    f"{PAIRS} auto keys = rows | views::keys | views::common; std::vector<std::string>(keys.begin(), keys.end());",
    f"{PAIRS} const auto keys = rows | views::keys; for (string_view key : keys) (void)key;",
    "std::ranges::max(db.stream<std::string, string_view>(q) | views::keys);",
    "for (row_view each : db.batches(q) | views::join) (void)each;",
]

REJECTED_ADAPTORS = [
    (body, "no match.*(m.._fn|minmax_fn|call to object)")
    for body in [
        f"{PAIRS} std::ranges::max(rows | views::keys);",
        f"{PAIRS} std::ranges::minmax(rows | views::elements<0>);",
        f"{PAIRS} std::ranges::max(rows | views::filter(all));",
        f"{PAIRS} std::ranges::min(rows | views::take(3) | views::keys);",
        f"{PAIRS} std::ranges::max(rows | (views::drop(1) | views::keys));",
        "std::ranges::max(db.stream<int, std::optional<string_view>>(q) | views::values);",
        "std::ranges::max(db.cursor<pair<string_view, long>>(q) | views::keys);",
        "std::ranges::max(db.batches(q) | views::join, [](auto, auto) { return true; });",
        "std::ranges::max(db.batches(q) | views::take(2), [](auto, auto) { return true; });",
    ]
]

# Clang before 16 cannot compile the adaptors of libstdc++.
ADAPTORS_PROBE = "#include <ranges>\nint all[2]; auto some = all | std::views::drop(1);"

# Compilers differ in how many errors a failed range-for gives.
UNITERABLE = """template <class T> concept iterable = requires(T& range) { range.begin(); };
static_assert(iterable<row_view> && !iterable<decltype(result{}[0])>);
"""


def program(bodies):
    return PRELUDE + "".join(
        f"void case_{number}([[maybe_unused]] connection& db, const query& q) {{ (void)q; {body} }}\n"
        for number, body in enumerate(bodies)
    )


def faults(root, compiler):
    accepted, rejected = ACCEPTED, REJECTED
    if complaints(compiler, root, ADAPTORS_PROBE):
        print("skipped: this compiler cannot use the standard's range adaptors")
    else:
        accepted, rejected = accepted + ACCEPTED_ADAPTORS, rejected + REJECTED_ADAPTORS
    if messages := complaints(compiler, root, program(accepted) + UNITERABLE):
        yield messages

    # One run serves all: the errors must pair off with the cases.
    flags = ["-ferror-limit=0"] if "clang" in " ".join(compiler) else []
    messages = complaints(compiler, root, program(body for body, _ in rejected), flags)
    errors = re.findall(r"\berror: (.*)", messages)
    for body, words in rejected:
        match = next((error for error in errors if re.search(words, error)), None)
        if match is None:
            yield f"no error says '{words}' for: {body}"
        else:
            errors.remove(match)
    yield from (f"an error too many: {error}" for error in errors)


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]), sys.argv[2:])) or 0)
