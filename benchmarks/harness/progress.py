"""Progress goes to standard error, so that standard output is the report alone."""

import sys
import time

START = time.monotonic()


def say(text: str) -> None:
    print(f"[{time.monotonic() - START:4.0f} s] {text}", file=sys.stderr, flush=True)
