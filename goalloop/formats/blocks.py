"""The parts of people's files that goalloop writes. Each sits between two markers and can be rebuilt."""

import re
from collections.abc import Callable, Sequence

from goalloop.formats.markdown import CONFLICT, Markdown
from goalloop.formats.text import Document

_MARKER = re.compile(r"\s*<!--\s*goalloop:(begin|end)\s+([\w-]+)\s*-->\s*$")


def bounds(document: Document, name: str) -> tuple[int, int] | None:
    """The lines of a block's two markers."""
    begin = None
    for index, line in enumerate(document.lines):
        if "goalloop:" in line and (match := _MARKER.match(line)) and match[2] == name:
            if match[1] == "begin":
                begin = index
            elif begin is not None:
                return begin, index
    return None


def put(
    document: Document, name: str, heading: str, lines: Sequence[str], *, replaces: Callable[[str], bool] | None = None
) -> Document:
    """Rewrites a block, or adds it under its heading. `replaces` picks the section's lines that it now holds."""
    block = [f"<!-- goalloop:begin {name} -->", *lines, f"<!-- goalloop:end {name} -->"]
    if found := bounds(document, name):
        document = document.splice(found[0], found[1] + 1, block)
    elif section := Markdown(document).heading(heading):
        start = Markdown(document).under(section).start
        document = document.splice(start, start, ["", *block])
    else:
        end = len(document.lines)
        gap = [""] if end and document.lines[-1].strip() else []
        document = document.splice(end, end, [*gap, f"## {heading}", "", *block])
    begin, end = bounds(document, name) or (0, 0)
    for index, line in reversed(Markdown(document).section(heading).visible.items()) if replaces else ():
        if not begin <= index <= end and replaces and replaces(line):
            document = document.splice(index, index + 1, [])
    return document


def without_conflicts(document: Document) -> Document:
    """Our side of a git conflict, if the sides differ only inside blocks. Any other is people's to settle."""
    if not any(line.startswith("<<<<<<<") for line in document.lines):
        return document
    ours, theirs = _side(document, "<"), _side(document, "=")
    if _outside_blocks(document, ours) != _outside_blocks(document, theirs):
        return document
    lines, ends = [document.lines[n] for n in ours], [document.ends[n] for n in ours]
    return Document(document.path, lines, ends, document.encoding, document.mark)


def _side(document: Document, wanted: str) -> list[int]:
    kept, part = [], ">"
    for index, line in enumerate(document.lines):
        if CONFLICT.match(line) and (part != ">" or line[0] == "<"):
            part = line[0]
        elif part in (">", wanted):
            kept.append(index)
    return kept


def _outside_blocks(document: Document, indexes: list[int]) -> list[str]:
    lines, inside = [], False
    for index in indexes:
        if match := _MARKER.match(document.lines[index]):
            inside = match[1] == "begin"
        elif not inside:
            lines.append(document.lines[index])
    return lines
