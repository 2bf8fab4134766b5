"""Phrases that messages, pages and generated files share."""

import hashlib
import re
import shlex
import unicodedata
from collections.abc import Iterable

_NOT_NAME = re.compile(r"[\W_]+")


def count(number: int, noun: str, plural: str = "") -> str:
    """`1 item`, `2 items`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some(names: Iterable[object], most: int = 5) -> str:
    """The first few names, and how many were left out."""
    listed = [str(name) for name in names]
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def clip(text: str, most: int = 100) -> str:
    """One line of at most `most` characters."""
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1] + "…"


def code(text: str) -> str:
    """A code span that holds this text, whatever backticks are in it."""
    line = " ".join(text.splitlines())
    ticks = "`" * (max(map(len, re.findall("`+", line)), default=line.endswith("\\")) + 1)
    return f"{ticks} {line} {ticks}" if len(ticks) > 1 else f"`{line}`"


def command(verb: str, *arguments: str) -> str:
    """A goalloop command in backticks, safe to paste into a shell."""
    return f"`{' '.join(['goalloop', verb, *map(shlex.quote, arguments)])}`"


def are(number: int, singular: str = "is", plural: str = "are") -> str:
    return singular if number == 1 else plural


def key_of(text: str) -> str:
    """How headings, keys and columns are matched: without case, spacing, `_` or emphasis."""
    return _NOT_NAME.sub("", text if text.isascii() else unicodedata.normalize("NFKC", text)).casefold()


def digest(*texts: str) -> str:
    """A short hash of some texts, whatever their spacing."""
    return hashlib.sha256("\0".join(" ".join(text.split()) for text in texts).encode(errors="replace")).hexdigest()[:20]
