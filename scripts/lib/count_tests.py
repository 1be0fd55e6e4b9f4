"""Prints "N passed, N failed" for Meson's testlog.json. Exits with 1 unless all passed.

A Catch2 program counts once for each of its test cases, and any other test counts once.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path


def catch_cases(output):
    """The counts in Catch2's closing lines. Empty if it never got that far."""
    if match := re.search(r"^All tests passed \(.* in (\d+) test cases?\)", output, re.M):
        return Counter(passed=int(match[1]))
    if match := re.search(r"^test cases:(.*)", output, re.M):
        pairs = re.findall(r"(\d+) (passed|failed|skipped)(?! as expected)", match[1])
        return Counter({outcome: int(number) for number, outcome in pairs})
    return Counter()


def cases_that_skipped(output):
    """Catch2 2 cannot skip, so such a case warns and passes. Its report opens with its name."""
    pieces = re.split(r"^-{70,}\n(.+)\n(?:.*\n)*?-{70,}\n", output, flags=re.M)
    reports = zip(pieces[1::2], pieces[2::2])
    return len({name for name, report in reports if re.search(r"warning:\s+skipped:", report)})


def count(test):
    succeeded = test["result"] == "OK"
    if not re.match(r"\w+:catch\b", test["name"]):
        return Counter(["passed" if succeeded else "failed"])
    cases = catch_cases(test.get("stdout", ""))
    skipped = min(cases_that_skipped(test.get("stdout", "")), cases["passed"])
    cases += Counter(skipped=skipped)
    cases -= Counter(passed=skipped)
    # A crash, a timeout, an early exit or a leak found at exit may belong to no test case.
    if not cases["failed"] and not (succeeded and cases):
        cases["failed"] = 1
    return cases


def count_log(path):
    lines = path.read_text().splitlines() if path.exists() else []
    if not lines:
        print(f"no test left a result in {path}", file=sys.stderr)
        return Counter(failed=1)
    return sum((count(json.loads(line)) for line in lines), Counter())


if __name__ == "__main__":
    total = count_log(Path(sys.argv[1]))
    skipped = f", {total['skipped']} skipped" if total["skipped"] else ""
    print(f"{total['passed']} passed, {total['failed']} failed{skipped}")
    sys.exit(total["failed"] > 0)
