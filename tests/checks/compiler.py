"""Compiles text as a user's program would be compiled: against the public headers alone."""

import subprocess

FLAGS = ["-std=c++20", "-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]


def complaints(compiler, root, source, extra_flags=()):
    """The compiler's messages if `source` does not compile, else the empty string."""
    command = [*compiler, *FLAGS, *extra_flags, f"-I{root / 'include'}", "-xc++", "-"]
    result = subprocess.run(command, input=source, capture_output=True, encoding="utf-8")
    return "" if result.returncode == 0 else result.stderr or f"{compiler} failed"
