"""Small values as people spell them: statuses, grades, ids, paths and durations."""

import re
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache

from goalloop.formats import inline
from goalloop.model.base import Claim, Grade

_CLAIMS = {
    spelling: claim
    for claim, spellings in {
        Claim.TODO: "todo open new pending planned ready backlog notstarted queued next proposed",
        Claim.ACTIVE: "active inprogress wip doing started ongoing selected inreview review reopened",
        Claim.BLOCKED: "blocked waiting onhold paused parked deferred",
        Claim.DONE: "done complete completed closed finished verified resolved shipped passed x",
        Claim.FAILED: "failed failing fail",
        Claim.DROPPED: "dropped cancelled canceled wontdo wontfix superseded obsolete abandoned removed skipped",
    }.items()
    for spelling in spellings.split()
}
_SIGNS = {"✅": Claim.DONE, "✔": Claim.DONE, "✓": Claim.DONE, "☑": Claim.DONE, "❌": Claim.FAILED, "🚧": Claim.ACTIVE}
_NOTHING = frozenset(("", "none", "na", "tbd", "todo", "nil", "no", "nothing", "noneyet"))
_PATH = re.compile(r"[\w.@~*?\[\]{}+-]*(?:/[\w.@~*?\[\]{}()+-]*)+|[\w*.-]*\w*\.[A-Za-z]\w{0,9}|Makefile|Dockerfile")
_ONE_ID = re.compile(r"[A-Za-z]+-?\d+")
_SECONDS = {"": 1, "s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60, "h": 3600, "hour": 3600}
_DATES = "%Y-%m-%d|%Y/%m/%d|%Y.%m.%d|%d.%m.%Y|%d/%m/%Y|%m/%d/%Y|%d %B %Y|%d %b %Y|%B %d %Y|%b %d %Y|%d-%b-%Y".split("|")  # noqa: SIM905
MAX_SECONDS = 7 * 24 * 3600


def claim(text: str) -> Claim | None:
    """`Done`, `✅ done`, `done (2026-01-05)` and `completed` are one claim. An empty cell is `todo`."""
    if text in _CLAIMS:
        return _CLAIMS[text]
    word = inline.name(re.split(r"[(:;,]|\s[-–—]\s|\s(?=\d)", text)[0])
    if word:
        return _CLAIMS.get(word)
    return None if inline.name(text) else next((value for sign, value in _SIGNS.items() if sign in text), Claim.TODO)


@lru_cache(maxsize=1024)
def grade(text: str) -> Grade | None:
    """A grade that can be asked for. E0 is none, because it never closes work."""
    match = re.match(r"\W*E\s?([1-5])(?!\w)", text.replace("_", " "), re.I)
    return Grade(int(match[1])) if match else None


@lru_cache(maxsize=1024)
def is_empty(text: str) -> bool:
    return not text or (inline.name(text) in _NOTHING and "*" not in text and "." not in text.rstrip("."))


def is_unfilled(text: str) -> bool:
    """Whether a form's answer is missing. "None" is an answer."""
    return inline.name(text) in ("", "tbd", "todo", "x") and "`" not in text


def day(text: str) -> date | None:
    """A date in a usual spelling. One such as 01/02/2026, which may be read two ways, is none."""
    words = (
        re.sub(r"(?<=\d)(?:st|nd|rd|th)\b|,|[T ]\d\d:\d\d.*", "", inline.plain(text)).replace("Sept ", "Sep ").strip()
    )
    found = set()
    for form in _DATES:
        with suppress(ValueError):
            found.add(datetime.strptime(words, form).date())
    return found.pop() if len(found) == 1 else None


def ids(text: str) -> tuple[str, ...]:
    """A list of ids, with any remark in brackets left out."""
    if _ONE_ID.fullmatch(text):
        return (text,)
    bare = re.sub(r"\([^()]*\)", " ", inline.plain(text.replace("<br>", " "))) if text else ""
    if is_empty(bare):
        return ()
    words = (word.strip(".") for word in re.split(r"[\s,;&+/]+", bare))
    return tuple(dict.fromkeys(word for word in words if word and word.lower() != "and"))


@lru_cache(maxsize=1024)
def paths(text: str) -> tuple[str, ...]:
    """The paths that a cell names: backticked, linked, or the whole of a part between commas."""
    spans = [span.code for span in inline.code_spans(text)]
    named = [code for code in spans if _PATH.fullmatch(code.replace(" ", "_")) and " -" not in code]
    if not spans:
        named = [part for part in re.split(r"\s*(?:[,;]|\sand\s|<br>)\s*", text.strip()) if _PATH.fullmatch(part)]
    linked = [link.split("#")[0] for link in inline.links(text) if "://" not in link] if "](" in text else []
    return tuple(dict.fromkeys(bare_path(path) for path in (*named, *linked) if path))


def bare_path(text: str) -> str:
    """A path without the `./`, `#anchor`, `:12` or full stop that people write around it."""
    return re.sub(r"(?:#[\w-]*|:\d+(?:[-:,]\d+)*)?(?:(?<![./])\.)?$", "", text.strip(), count=1).removeprefix("./")


def globs(text: str) -> tuple[str, ...]:
    spans = inline.code_spans(text)
    # A path that was left without backticks still counts: to drop it would narrow a fingerprint.
    bare = (word.rstrip(".") for word in re.split(r"[`\s]+|[,;](?![^{]*\})", inline.outside_spans(text, spans)))
    parts = [*(span.code for span in spans), *filter(_PATH.fullmatch, bare)] if spans else [text]
    found = (part.strip(" \"'") for whole in parts for part in re.split(r"[,;](?![^{]*\})", whole))
    return tuple(part.removeprefix("./") for part in found if part)


def seconds(text: str) -> float | None:
    text = inline.plain(text).lower()
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([a-z]*?)s?", text)
    if not match or match[2] not in _SECONDS or text.endswith("ms"):
        return None
    value = float(match[1]) * _SECONDS[match[2]]
    return value if 0 < value <= MAX_SECONDS else None
