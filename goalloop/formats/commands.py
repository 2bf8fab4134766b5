"""Which code spans of a criterion are commands to run. A span that is only mentioned is never run."""

import re
from dataclasses import dataclass

from goalloop.formats import expectation, inline
from goalloop.formats.inline import Span
from goalloop.model.work import Step

_PROGRAMS = frozenset(
    """[ [[ actionlint awk bash bazel black bun bundle cargo cat cd clang cmake cmp composer coverage ctest curl dart
    deno diff docker dotnet du echo egrep eslint false fd fgrep file find flake8 flutter gcc gh git go goalloop
    golangci-lint gradle grep hatch head helm java jest jq just kubectl ls make markdownlint mix mvn mypy node nox npm
    npx pdm perl php phpunit pip pip3 playwright pnpm poetry pre-commit prettier printf psql pylint pyright pytest
    python python3 rake rg rspec ruby ruff rustc sed sh sha256sum shellcheck sort sqlite3 stat swift tail terraform
    test tox true tsc unzip uv uvx vitest wc wget xargs xmllint yamllint yarn yq zig zsh""".split()  # noqa: SIM905
)
_ALONE = frozenset(("jest", "make", "mypy", "nox", "pytest", "rspec", "tox", "tsc", "vitest"))
_PREFIX = re.compile(r"(?:[!({]\s*|[A-Za-z_]\w*=\S*\s+|(?:env|time)\s+|timeout\s+\d+\w?\s+)*")
_SCRIPT = re.compile(r"(?:\./|(?:\.venv|venv|node_modules)/)[\w./-]+|(?:bin|scripts)/[\w./-]+\.sh|python3\.\d+")
_QUOTED = re.compile(r"'[^']*'|\"(?:\\.|[^\"\\])*\"")
_PLACEHOLDER = re.compile(r"(?<![<\w])<[A-Za-z][\w -]*>|\[[a-z]{2,}[-_ ][a-z]{2,}\]|\s(?:\.\.\.|…)(?:\s|$)")

_MARKER = re.compile(
    r"\b(?:(?:verif(?:y|ied)|checked)\s+(?:by|with|via|using)\b[*_]*:?|(?:measured\s+by|verify|verification)[*_]*:)"
    r"[*_]*\s*(?:(?:running|executing|the\s+command|run)\b:?\s*)?",
    re.I,
)
_STATEMENT_END = re.compile(r"[\s,;:(*_—–-]*\b(?:measured\s+by|verified\s+by|verify[*_]*:)", re.I)
_OPENING = re.compile(r"[\s*_]*(?:(?:run|running)\s+)?", re.I)
_COLON = re.compile(r":[*_]*\s*(?:(?:run|running)\s+)?$", re.I)
# "documents two calls: `git log`" quotes a command; it does not ask for it to be run.
_QUOTING = re.compile(
    r"\b(?:calls?|commands?|examples?|e\.g\.|contains?|includes?|mentions?|documents?|describes?|says?|reads?|"
    r"uses?|runs|lists?|instructs?|text|lines?|string|never|avoids?|forbid(?:s|den)?|such as|like|note)[*_]*:",
    re.I,
)
_SUBJECT = re.compile(
    r"\b(?:calls?|runs|uses?|invokes?|executes?|via|to|if|when(?:ever)?|after|before|until|unless|from|of|by)\s+$", re.I
)
_JOIN = re.compile(r"[\s,;]*(?:(?:and|then|&&|plus|\+)[\s,]*)*(?=`)", re.I)


@dataclass(frozen=True, slots=True)
class Commands:
    statement: str
    steps: tuple[Step, ...] = ()
    unclear: str = ""
    doubt: str = ""


def reads_as_command(code: str) -> bool:
    prefix = _PREFIX.match(code)
    words = code[prefix.end() if prefix else 0 :].split()
    if not words:
        return False
    known = words[0] in _PROGRAMS and (len(words) > 1 or words[0] in _ALONE) and words[1:2] != ["="]
    return known or bool(_SCRIPT.fullmatch(words[0]))


def find(text: str, block: str = "") -> Commands:
    """The commands of a criterion's text. `block` is a fenced block, which stands in the text as NUL."""
    spans = inline.code_spans(text)
    if (position := text.find("\0")) >= 0:
        spans = sorted([*(s for s in spans if not s.start < position < s.end), Span(position, position + 1, block)])
    prose = inline.outside_spans(text, spans)
    cut = _STATEMENT_END.search(prose)
    statement = (text[: cut.start()] if cut and cut.start() else text).replace("\0", "").strip()
    at = {span.start: span for span in spans}
    markers = list(_MARKER.finditer(prose))
    marked = [at[marker.end()] for marker in markers if marker.end() in at]
    if marked:
        return _read_steps(statement, text, prose, at, marked[0], marked=True)
    # After "verified by the reviewer", no span is a command, whatever it looks like.
    unmarked = None if markers else next((span for span in spans if _is_meant(prose, span, at)), None)
    if unmarked:
        return _read_steps(statement, text, prose, at, unmarked, marked=False)
    bare = text[markers[-1].end() :].strip() if markers else ""
    doubts = (code for code in (bare, block, *(span.code for span in spans)) if reads_as_command(code))
    return Commands(statement, doubt=next(doubts, ""))


def _is_meant(prose: str, span: Span, at: dict[int, Span]) -> bool:
    if not reads_as_command(_command(span.code)) or _PLACEHOLDER.search(_QUOTED.sub("", span.code)):
        return False
    before = prose[: span.start]
    if _QUOTING.search(before[-30:]) and _COLON.search(before):
        return False
    reading = expectation.read(prose, span.end, lambda position: at[position].code if position in at else "")
    if reading.expects:
        return not _SUBJECT.search(before[-20:])
    if not (_OPENING.fullmatch(before) or _COLON.search(before[-20:])):
        return False
    rest = prose[reading.end :]
    joined = _JOIN.match(rest)
    if joined and reads_as_command(at[reading.end + joined.end()].code if reading.end + joined.end() in at else ""):
        return _is_meant(" " * (reading.end + joined.end()) + rest[joined.end() :], at[reading.end + joined.end()], at)
    return not rest.strip(" .") or rest.lstrip()[0] in "—–" or expectation.is_spoken(prose, span.end)


def _read_steps(statement: str, text: str, prose: str, at: dict[int, Span], span: Span, *, marked: bool) -> Commands:
    steps = []
    while True:
        reading = expectation.read(prose, span.end, lambda position: at[position].code if position in at else "")
        steps.append(Step(_command(span.code), reading.expects))
        joined = _JOIN.match(prose, reading.end) or _MARKER.match(prose, _after_and(prose, reading.end))
        following = at.get(joined.end()) if joined else None
        if not following or not (reads_as_command(following.code) or (marked and prose[reading.end : following.start].strip())):
            break
        span = following
    rest = prose[reading.end :]
    how = re.match(r"[\s,;—–-]*measured by[^`]*$", rest, re.I)
    unclear = "" if how or expectation.is_remark(rest) else text[reading.end :].replace("\0", "").strip(" ,;")
    if not all(step.command for step in steps):
        return Commands(statement)
    return Commands(statement, tuple(steps), unclear)


def _after_and(prose: str, start: int) -> int:
    match = re.compile(r"[\s,;.]*(?:and\s+)?", re.I).match(prose, start)
    return match.end() if match else start


def _command(code: str) -> str:
    """A span as the shell should get it: no prompt, and Markdown's `\\`` undone where the shell would keep it."""
    code = code.removeprefix("$ ")
    if "\\`" not in code:
        return code
    return _QUOTED.sub(lambda quoted: quoted[0].replace("\\`", "`") if quoted[0][0] == "'" else quoted[0], code)
