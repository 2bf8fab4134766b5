"""Writes docs/findings.md from the rules' own docstrings."""

from pathlib import Path

from goalloop.rules import table

PAGE = Path(__file__).resolve().parents[1] / "docs/findings.md"
INTRODUCTION = """\
# Findings

A finding is a fault in your files. It has a permanent code, a `path:line` and a fix. An error makes `check` exit 1;
a warning or a note does not. `make docs` writes this page from the rules.

| code | what must hold |
|---|---|
"""


def text() -> str:
    return INTRODUCTION + "".join(f"| `{code}` | {rule} |\n" for code, rule in sorted(table.reference().items()))


if __name__ == "__main__":
    PAGE.write_text(text(), encoding="utf-8")
