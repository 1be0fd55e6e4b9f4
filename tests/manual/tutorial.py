"""Follows the tutorial as a reader does, and compares each result with the one that it shows."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from manual import Block, Manual, blocks_of
from sample import Server

# What the tutorial shows must hold east and west of Greenwich.
ZONES = ("Asia/Tokyo", "America/Los_Angeles")
FUNCTION = re.compile(r"\A\S.*\) \{\n.*^\}\n\Z", re.M | re.S)
TRIAL = re.compile(r"(?<=argv\[1\]\}\);\n).*?(?=^\} catch)", re.M | re.S)
TRANSCRIPT = re.compile(r"\A\$ \./nightly (\S+)\n(.*)", re.S)


class Draft:
    """The reader's nightly.cpp."""

    def __init__(self, first: str) -> None:
        start = first.index("int main(")
        self.head, self.main = first[:start], first[start:]

    def add(self, code: str) -> None:
        if code.startswith("int main("):
            self.main = code
        elif FUNCTION.match(code):
            self.head += code
        else:
            self.main = self.main.replace("\n} catch", f"\n{code}}} catch")

    def drop_trial(self) -> None:
        self.main = TRIAL.sub("", self.main)

    def source(self) -> str:
        return self.head + self.main


def stages(blocks: list[Block]) -> Iterator[tuple[str, Block]]:
    """Each block that shows a result, with the program that is to give it."""
    first = next(block for block in blocks if block.is_program)
    draft = Draft(first.text)
    source = draft.source()
    draft.drop_trial()
    for block in blocks[blocks.index(first) + 1 :]:
        if block.language == "cpp" and block.is_quoted:
            draft.add(block.text)
            source = draft.source()
        elif block.language == "cpp":
            source = f"{draft.head}int main() {{\n{block.text}}}"
        elif block.language == "text" or block.text.startswith("item_id,"):
            yield source, block


def prepare(manual: Manual, server: Server, folder: Path) -> list[Block]:
    """Makes the tutorial's databases and its item.csv, and gives its blocks."""
    server.drop("shop", "warehouse")
    server.sql((manual.root / "examples/nightly.sql").read_text("utf-8"), "postgres")
    blocks = blocks_of(manual.root / "docs/tutorial.md")
    (folder / "item.csv").write_text(next(block.text for block in blocks if block.text.startswith("id,")))
    return blocks


def tutorial_faults(manual: Manual, server: Server) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shown = list(stages(prepare(manual, server, folder)))
        if len(shown) < 5:
            yield "the tutorial shows fewer results than it has steps to try"
        day = ""
        for (_, block), program in zip(shown, manual.build([source for source, _ in shown]), strict=True):
            expected = block.text
            if transcript := TRANSCRIPT.match(expected):
                day, expected = transcript.groups()
            for zone in ZONES:
                found = server.run([program, day], folder, PGTZ=zone)
                if block.language == "csv":
                    found = (folder / "report.csv").read_text("utf-8")
                if found != expected:
                    yield f"{block.place}: in {zone}, the program gives\n{found}"
