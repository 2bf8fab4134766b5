"""The one criterion grammar: a list item, in any file, as a Criterion."""

import difflib
import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from goalloop.formats import commands, inline, values
from goalloop.formats.markdown import Entry, split_field
from goalloop.formats.text import Document
from goalloop.model.base import Finding, Location, warning
from goalloop.model.words import clip
from goalloop.model.work import Criterion

MAX_LENGTH = 10_000

_MANUAL = re.compile(r"[`*_]*\\?\[\s*manual\s*\\?\][`*_]*:?", re.I)
_LABEL = re.compile(r"[*_]*AC[- ]?\d+\w*(?:\s*\([^()]*\))?[*_]*\s*[:.—–][*_]*\s*", re.I)
_VERIFY = ("verify", "verifiedby", "verification", "measuredby", "command", "run")
_EXPECT = ("expect", "expected", "expects")
_OPTIONS = {
    "inputs": (values.globs, "paths or globs, such as `src/**, tests/**`"),
    "timeout": (values.seconds, "seconds, such as `300`"),
    "grade": (values.grade, "one of E1 to E5"),
}


def parse(item: str, text: str, at: Location, *, block: str = "", **fields: Any) -> Criterion:
    """One criterion from its words. Its `id` is set by `numbered`."""
    if len(text) > MAX_LENGTH:
        fields["unclear"] = f"a text of over {MAX_LENGTH:,} characters"
        text = text[:MAX_LENGTH]
    body = _without_label(text)
    if "manual" in body.lower():
        spans = [span for span in inline.code_spans(body) if not _MANUAL.fullmatch(span.code) or span.start > 2]
        if tag := _MANUAL.search(inline.outside_spans(body, spans)):
            fields["manual"] = True
            body = _without_label((body[: tag.start()] + body[tag.end() :]).strip())
    found = commands.find(body, block)
    fields = {"steps": found.steps, "doubt": found.doubt} | fields
    fields["unclear"] = fields.get("unclear") or found.unclear
    statement = inline.plain(found.statement)
    parts = [item, statement, *sorted(fields.get("inputs", ())), "manual" if fields.get("manual") else ""]
    for step in fields["steps"]:
        parts += [step.command, *(f"{expect.kind}{expect.compare}{expect.value}" for expect in step.expects)]
    key = hashlib.sha256("\0".join([*parts, fields["unclear"]]).encode(errors="replace")).hexdigest()[:20]
    shown = text.replace("\0", inline.code(block)) if block else text.replace(" \0", "")
    return Criterion(id="", key=key, item=item, text=shown, statement=statement, at=at, **fields)


def _without_label(text: str) -> str:
    label = _LABEL.match(text)
    return text[label.end() :] if label else text


def from_entries(item: str, entries: Iterable[Entry], document: Document, findings: list[Finding]) -> list[Criterion]:
    """Every checkbox among these list items, nested ones too, and every plain bullet that has a command."""
    return list(_walk(item, entries, document, findings, nested=False))


def _walk(
    item: str, entries: Iterable[Entry], document: Document, findings: list[Finding], *, nested: bool
) -> Iterator[Criterion]:
    for entry in entries:
        if not entry.text:
            yield from _walk(item, entry.children, document, findings, nested=nested)
            continue
        criterion, children = _from_entry(item, entry, document)
        binds = entry.box is not None or bool(criterion.steps or criterion.manual)
        if binds:
            yield criterion
        elif not nested and not entry.children:
            message = f"This bullet has no checkbox and no command, so it does not count: {clip(entry.text, 60)}"
            fix = "Start it with `- [ ]` to make it a criterion, or write it as a paragraph."
            findings.append(warning(criterion.at, message, fix=fix, code="not-a-criterion", subject=item))
        yield from _walk(item, children if binds else entry.children, document, findings, nested=nested or binds)


def _from_entry(item: str, entry: Entry, document: Document) -> tuple[Criterion, list[Entry]]:
    """The criterion, and those of its sub-bullets that are not its options."""
    text, block = entry.text, entry.block
    fields: dict[str, Any] = {"ticked": entry.ticked}
    others = []
    for child in entry.children:
        key, value = (child.box is None and split_field(child.text)) or ("", "")
        value = value or ", ".join(part.text for part in child.children)
        option = next(iter(difflib.get_close_matches(key, _OPTIONS, 1, 0.8)), "") if key else ""
        if key in _VERIFY:
            text, block = f"{text} verified by {value}", block or child.block
        elif key in _EXPECT:
            text = f"{text} {'prints ' * value.startswith('`')}{value}"
        elif not option:
            others.append(child)
        elif option != key and option != key + "s":
            fields["unclear"] = f"`{key}:`, which may be meant as `{option}:`"
        elif value:
            reader, wanted = _OPTIONS[option]
            if parsed := reader(value):
                fields[option] = fields[option] + parsed if option == "inputs" and option in fields else parsed
            else:
                fields["unclear"] = f"`{option}: {value}`, which takes {wanted}"
    return parse(item, text, document.at(entry.line), block=block, **fields), others


def numbered(item: str, criteria: Iterable[Criterion]) -> tuple[Criterion, ...]:
    return tuple(replace(criterion, id=f"{item}#{number}") for number, criterion in enumerate(criteria, 1))
