"""The pages of one release or checkout, and a compiler for their code."""

import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from sample import Failure

FENCED = re.compile(r"^[ \t]*```(\w*)([^\n]*)\n(.*?)^[ \t]*```", re.M | re.S)


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    language: str
    # The fence names the file that the block is taken from.
    is_quoted: bool
    text: str

    @property
    def place(self) -> str:
        return f"{self.page}:{self.line}"

    @property
    def is_program(self) -> bool:
        return "int main(" in self.text

    @property
    def located(self) -> str:
        """Under a #line that makes the compiler's messages point to the page."""
        return f'#line {self.line} "{self.page}"\n{self.text}'


def blocks_of(page: Path) -> list[Block]:
    text = page.read_text("utf-8")
    return [
        Block(page, text.count("\n", 0, found.start(3)) + 1, found[1], bool(found[2].strip()), found[3])
        for found in FENCED.finditer(text)
    ]


@dataclass(frozen=True)
class Manual:
    root: Path
    compiler: list[str]
    scratch: Path

    def blocks(self, language: str) -> list[Block]:
        """Of all pages but the tutorial, which has databases of its own."""
        pages = [self.root / "README.md", *sorted(self.root.glob("docs/*.md"))]
        every = [block for page in pages if page.name != "tutorial.md" for block in blocks_of(page)]
        return [block for block in every if block.language == language]

    def build(self, sources: list[str]) -> list[str]:
        """Gives a program for each source."""
        with ThreadPoolExecutor(int(os.environ.get("PGFLUME_JOBS") or os.cpu_count() or 1)) as pool:
            return list(pool.map(self._build_one, sources))

    def _build_one(self, source: str) -> str:
        program = f"{tempfile.mkdtemp(dir=self.scratch)}/program"
        command = [*self.compiler, "-std=c++20", "-w", "-xc++", "-", "-o", program, "-lpgflume", "-pthread"]
        done = subprocess.run(command, input=source, capture_output=True, encoding="utf-8")
        if done.returncode != 0:
            raise Failure(done.stderr)
        return program
