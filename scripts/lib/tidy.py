"""Usage: tidy.py BUILD_DIR JOBS SOURCE... Runs clang-tidy, and exits with 1 if it finds anything.

Most of clang-tidy's time goes to the standard headers, so sources with the same flags are checked
in bundles. Two of them may have chosen one private name, so only a source's own run counts against
it: a bundle that does not compile is split.
"""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUNDLE_SIZE = 16
TIDY = ["clang-tidy", "--quiet", "--extra-arg=-Wno-unknown-warning-option"]
# The analyzer's default budget for a function is ten times this, and takes as much longer.
TIDY += [f"--extra-arg={a}" for a in "-Xclang -analyzer-config -Xclang max-nodes=20000".split()]


def read_flags(build):
    """Each source's compiler flags, without those that name a file of its own."""
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        flags[(build / entry["file"]).resolve()] = tuple(
            word for word in words[: words.index("-MD")] if word.startswith(("-", "/"))
        )
    return flags


def settings_of(source):
    """The files that configure clang-tidy for it, outermost first."""
    files = (folder / ".clang-tidy" for folder in reversed(source.parents))
    return tuple(file for file in files if file.exists())


def run(arguments, build):
    result = subprocess.run(TIDY + arguments, cwd=build, capture_output=True, text=True)
    if result.returncode == 0:
        return ""
    return result.stdout or result.stderr or f"clang-tidy failed: {arguments}"


def run_bundle(sources, flags, build):
    with tempfile.TemporaryDirectory() as top:
        folder = Path(top)
        for settings in settings_of(sources[0]):
            folder /= "below"
            folder.mkdir()
            shutil.copy(settings, folder)
        # Only under this name does the analyzer look into the included sources.
        bundle = Path(folder, "UnifiedSource.cpp")
        bundle.write_text("".join(f'#include "{source}"\n' for source in sources))
        return run([bundle, "--", *flags], build)


def check(sources, flags, build):
    if len(sources) == 1:
        return run(["-p", build, sources[0]], build)
    findings = run_bundle(sources, flags, build)
    errors = "\n".join(re.findall(r"^.*\[clang-diagnostic-.*", findings, re.M))
    if not errors:
        return findings
    blamed = [source for source in sources if f"{source}:" in errors]
    if len(blamed) in (0, len(sources)):
        blamed = sources[::2]
    others = [source for source in sources if source not in blamed]
    return check(blamed, flags, build) + check(others, flags, build)


def bundles(sources, known_flags):
    groups = defaultdict(list)
    for source in sorted(sources):
        alone = source not in known_flags or re.search(r"\bmain\(|<hwy/", source.read_text())
        groups[source if alone else (known_flags[source], settings_of(source))].append(source)
    for group in groups.values():
        for start in range(0, len(group), BUNDLE_SIZE):
            yield group[start : start + BUNDLE_SIZE], known_flags.get(group[0])


def main(build, jobs, sources):
    work = sorted(bundles(sources, read_flags(build)), key=lambda bundle: -len(bundle[0]))
    is_clean = True
    with ThreadPoolExecutor(jobs) as pool:
        for findings in pool.map(lambda bundle: check(*bundle, build), work):
            print(findings, end="", flush=True)
            is_clean &= not findings
    return 0 if is_clean else 1


if __name__ == "__main__":
    paths = [Path(name).resolve() for name in sys.argv[3:]]
    sys.exit(main(Path(sys.argv[1]).resolve(), int(sys.argv[2]), paths))
