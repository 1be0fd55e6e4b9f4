"""Usage: links.py ROOT. Checks the relative links of all Markdown, and their anchors."""

import re
import sys
from pathlib import Path
from urllib.parse import unquote

FENCED = re.compile(r"^[ \t]*```.*?^[ \t]*```", re.M | re.S)
CODE = re.compile(r"`[^`\n]*`")
HEADING = re.compile(r"^#+ +(.+)", re.M)
LINK = re.compile(r"\]\(([^)\s]+)[^)]*\)")
SCHEME = re.compile(r"[a-z]+:")


def pages(root):
    yield from sorted(root.glob("*.md"))
    for folder in sorted(root.glob("*/")):
        # Builds and fallbacks hold other projects' pages.
        if not folder.name.startswith((".", "build", "subprojects")):
            yield from sorted(folder.rglob("*.md"))


def prose(page):
    """The page with its code blocks blanked, so that lines keep their numbers."""
    return FENCED.sub(lambda block: "\n" * block[0].count("\n"), page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them."""
    names = []
    for heading in HEADING.findall(prose(page)):
        names.append(re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-"))
        repeats = names.count(names[-1]) - 1
        yield f"{names[-1]}-{repeats}" if repeats else names[-1]


def link_fault(page, link):
    name, _, anchor = unquote(link).partition("#")
    target = page.parent / name if name else page
    if not target.exists():
        return "no such file"
    if anchor and target.suffix == ".md" and anchor not in anchors(target):
        return "no such heading"
    return None


def faults(root):
    found = list(pages(root))
    if not found:
        yield "no page found"
    for page in found:
        for number, line in enumerate(prose(page).splitlines(), 1):
            for link in LINK.findall(CODE.sub("", line)):
                if not SCHEME.match(link) and (fault := link_fault(page, link)):
                    yield f"{page.relative_to(root)}:{number}: links to {link}: {fault}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or 0)
