"""Usage: headers.py ROOT COMPILER... Checks that each public header compiles alone."""

import sys
from pathlib import Path

from compiler import complaints


def faults(root, compiler):
    headers = sorted((root / "include").rglob("*.hpp"))
    if not headers:
        yield "no public header found"
    for header in headers:
        # No program includes these itself.
        if "detail" in header.relative_to(root).parts:
            continue
        # Twice, to catch a missing `#pragma once`.
        source = f"#include <{header.relative_to(root / 'include')}>\n" * 2
        if messages := complaints(compiler, root, source):
            yield messages


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]), sys.argv[2:])) or 0)
