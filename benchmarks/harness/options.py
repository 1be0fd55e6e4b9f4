"""The command line."""

import argparse
from pathlib import Path
from types import ModuleType

from . import suites, workloads


def positive(number_type):
    def number(text: str):
        value = number_type(text)
        if not 0 < value < float("inf"):
            raise argparse.ArgumentTypeError("must be positive")
        return value

    return number


def describe(available: dict[str, ModuleType]) -> str:
    lines = [f"  {name:11}{suite.__doc__}" for name, suite in available.items()]
    return "\n".join(["suites:", *lines])


def parse() -> argparse.Namespace:
    available = suites.discover()
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description="Measures pgflume beside its peers, against a server of its own.",
        epilog=describe(available),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help="default: all the end-to-end ones")
    add("--scale", type=positive(float), default=1.0, metavar="X", help="multiplies the row counts")
    add("--runs", type=positive(int), default=3, metavar="N", help="timed runs of each (default 3)")
    add("--only", nargs="+", action="extend", choices=workloads.names(), metavar="WORKLOAD")
    add("--contender", nargs="+", action="extend", metavar="NAME", help="as named in the tables")
    add("--json", type=Path, metavar="FILE", help="also write every sample and target there")
    add("--keep", type=Path, metavar="DIR", help="keep the peers, build and data there, for reuse")
    options = parser.parse_args()

    for name in options.suites:
        if name not in available:
            parser.error(f"no suite {name!r}: choose from {', '.join(available)}")
    if options.json and not options.json.parent.is_dir():
        parser.error(f"no folder for {options.json}")
    usual = [name for name, suite in available.items() if not getattr(suite, "BY_REQUEST", False)]
    options.suites = {name: available[name] for name in options.suites or usual}
    return options


if __name__ == "__main__":
    # scripts/bench runs this first, so that a mistake is reported before the build.
    parse()
