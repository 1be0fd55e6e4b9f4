"""Usage: test_targets.py BUILD TEST... Prints the Ninja targets that those Meson tests need.

It prints `all` if no test is named, or if one of the names is not simply a test's.
"""

import json
import os
import subprocess
import sys


def targets(build, names):
    command = ["meson", "introspect", "--tests", "--targets", build]
    project = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    tests = {test["name"]: test for test in project["tests"]}
    if not names or not tests.keys() >= set(names):
        return ["all"]
    files = {target["id"]: target["filename"] for target in project["targets"]}
    needed = {path for name in names for key in tests[name]["depends"] for path in files[key]}
    return sorted(os.path.relpath(path, os.path.realpath(build)) for path in needed)


if __name__ == "__main__":
    for target in targets(sys.argv[1], sys.argv[2:]):
        print(target)
