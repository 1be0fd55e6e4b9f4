"""Usage: rejections.py ROOT COMPILER... Checks that each misuse gives exactly one compile error."""

import re
import sys
from pathlib import Path

from compiler import complaints

PRELUDE = """#include <algorithm>
#include <pgflume/pgflume.hpp>
#include <pgflume/structs.hpp>
using namespace pgflume;
using std::string_view;
template <int> struct odd { odd() {} };
struct base { int a; };
template <int> struct derived : base { int b; };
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
]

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
    if messages := complaints(compiler, root, program(ACCEPTED) + UNITERABLE):
        yield messages

    # One run serves all: the errors must pair off with the cases.
    flags = ["-ferror-limit=0"] if "clang" in " ".join(compiler) else []
    messages = complaints(compiler, root, program(body for body, _ in REJECTED), flags)
    errors = re.findall(r"\berror: (.*)", messages)
    for body, words in REJECTED:
        match = next((error for error in errors if re.search(words, error)), None)
        if match is None:
            yield f"no error says '{words}' for: {body}"
        else:
            errors.remove(match)
    yield from (f"an error too many: {error}" for error in errors)


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]), sys.argv[2:])) or 0)
