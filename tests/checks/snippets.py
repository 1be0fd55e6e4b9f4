"""Usage: snippets.py ROOT COMPILER... Compiles every `cpp` block of README.md and docs/.

A block that defines main() is compiled as it is. Any other is the body of a function that has a
connection `db` and the headers of PRELUDE, besides those that the page's blocks include. If it
awaits or calls an `async_` operation, the function is a coroutine and `db` an `async_connection`.

A block whose fence names a file, as in "cpp examples/a.cpp", quotes it: its lines must stand
together in that file, indentation aside, and the file is compiled in its place.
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
BLOCK = re.compile(r"^[ \t]*```(?:cpp|c\+\+)\b([^\n]*)\n(.*?)^[ \t]*```", re.M | re.S)
INCLUDE = re.compile(r"^[ \t]*#include.*", re.M)


def blocks(page):
    """Each block's first line, the name of the file that it quotes if any, and its code."""
    text = page.read_text("utf-8")
    for match in BLOCK.finditer(text):
        yield text.count("\n", 0, match.start(2)) + 1, match[1].strip(), match[2]


def unindented(code):
    return "".join(f"\n{line.strip()}" for line in code.splitlines()) + "\n"


def quotes(source, code):
    return source.is_file() and unindented(code) in unindented(source.read_text("utf-8"))


def located(code, path, line):
    """Under a #line that makes the compiler's messages point to where the code is written."""
    return f'#line {line} "{path}"\n{code}'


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
    for line, quoted, code in blocks(page):
        if quoted:
            continue
        block = located(code, page, line)
        if re.search(r"\bint main\(", block):
            yield block
        else:
            fragments.append(block)
    if fragments:
        yield wrap(fragments)


def faults(root, compiler):
    pages = [*root.glob("README.md"), *sorted(root.glob("docs/**/*.md"))]
    units = [unit for page in pages for unit in translation_units(page)]
    sources = set()
    for page in pages:
        for line, quoted, code in blocks(page):
            if quoted and quotes(root / quoted, code):
                sources.add(root / quoted)
            elif quoted:
                yield f"{page}:{line}: this is not in {quoted}"
    units += [located(source.read_text("utf-8"), source, 1) for source in sorted(sources)]
    if not units:
        yield "no cpp block found"
    for unit in units:
        if messages := complaints(compiler, root, unit, ALLOWED):
            yield messages


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]), sys.argv[2:])) or 0)
