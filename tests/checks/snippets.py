"""Usage: snippets.py ROOT COMPILER... Compiles every `cpp` block of README.md and docs/.

A block that defines main() is compiled as it is. Any other is the body of a function that has a
connection `db` and the headers of PRELUDE, besides those that the page's blocks include. If it
awaits or calls an `async_` operation, the function is a coroutine and `db` an `async_connection`.
"""

import re
import sys
from pathlib import Path

from compiler import complaints

PRELUDE = ["chrono", "iostream", "string", "thread", "vector", "pgflume/pgflume.hpp"]
ASYNC_PRELUDE = ["pgflume/asio.hpp", "boost/asio/use_awaitable.hpp"]
ALLOWED = ["-Wno-unused", "-Wno-unused-parameter"]
# After a #line, GCC takes a program for a header, where a coroutine may hold no lambda.
ALLOWED += ["-Wno-subobject-linkage", "-Wno-unknown-warning-option"]
ASYNC = re.compile(r"\bco_await\b|\.async_")
BLOCK = re.compile(r"^[ \t]*```(?:cpp|c\+\+)\b[^\n]*\n(.*?)^[ \t]*```", re.M | re.S)
INCLUDE = re.compile(r"^[ \t]*#include.*", re.M)


def blocks(page):
    """Each block, under a #line that makes the compiler's messages point into the page."""
    text = page.read_text("utf-8")
    for match in BLOCK.finditer(text):
        line = text.count("\n", 0, match.start(1)) + 1
        yield f'#line {line} "{page}"\n{match[1]}'


def wrap(fragments):
    lines = [f"#include <{header}>" for header in PRELUDE]
    lines += INCLUDE.findall("".join(fragments))
    if any(map(ASYNC.search, fragments)):
        lines += [f"#include <{header}>" for header in ASYNC_PRELUDE]
        lines += ["namespace asio = boost::asio;"]
    for number, fragment in enumerate(fragments):
        result, connection, ending = "void", "connection", ""
        if ASYNC.search(fragment):
            result, connection, ending = "asio::awaitable<void>", "async_connection", "co_return;"
        # The inner braces let a fragment declare a `db` of its own.
        lines += [f"{result} fragment_{number}(pgflume::{connection}& db) {{ {{"]
        lines += [INCLUDE.sub("", fragment), f"}} {ending} }}"]
    return "\n".join(lines)


def translation_units(page):
    fragments = []
    for block in blocks(page):
        if re.search(r"\bint main\(", block):
            yield block
        else:
            fragments.append(block)
    if fragments:
        yield wrap(fragments)


def faults(root, compiler):
    pages = [*root.glob("README.md"), *sorted(root.glob("docs/**/*.md"))]
    units = [unit for page in pages for unit in translation_units(page)]
    if not units:
        yield "no cpp block found"
    for unit in units:
        if messages := complaints(compiler, root, unit, ALLOWED):
            yield messages


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]), sys.argv[2:])) or 0)
