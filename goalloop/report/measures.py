"""The counts behind the sections, the charts and the frames, so that all three show the same numbers."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

from goalloop.model.base import Claim, GoalloopError, Grade, Verdict
from goalloop.model.status import Coverage, CriterionStatus, ItemStatus, Status
from goalloop.model.words import are, count

T = TypeVar("T")

WORST_FIRST = {verdict: rank for rank, verdict in enumerate(Verdict)}
COVERAGE = {
    Coverage.NO_ITEM: "No work",
    Coverage.NONE_DONE: "Nothing claimed done",
    Coverage.PARTLY_DONE: "Partly claimed done",
    Coverage.ALL_DONE: "All claimed done",
}
GRADES = {
    Grade.E5: "Accepted by a person",
    Grade.E4: "Checked independently",
    Grade.E3: "Run by goalloop",
    Grade.E2: "An attached log or own review",
    Grade.E1: "The file exists",
    Grade.E0: "Only a claim",
    None: "No passing evidence",
}


@dataclass(frozen=True, slots=True)
class Point:
    """The whole project at the end of one cycle, or now."""

    label: str
    scope: int
    claimed: int
    proven: int


@dataclass(frozen=True, slots=True)
class Share:
    """One bar: `number` of `total`, of which `proven` are proven."""

    key: str
    label: str
    number: int
    proven: int
    total: int


def choose(kind: str, name: str, known: Mapping[str, T]) -> T:
    if name not in known:
        raise GoalloopError(f"There is no {kind} named {name!r}. Choose from: {', '.join(known)}.")
    return known[name]


def live(status: Status) -> list[ItemStatus]:
    return [entry for entry in status.items if entry.item.claim is not Claim.DROPPED]


def criteria(status: Status) -> list[CriterionStatus]:
    """Of every item, and then of the goal as a whole."""
    return [criterion for entry in (*status.items, status.whole) for criterion in entry.criteria]


def progress(status: Status) -> list[Point]:
    """A point for each cycle, and one for now unless the last cycle already says the same."""
    points = [Point(f"Cycle {it.number}", it.items, it.claimed_done, it.proven) for it in status.cycles]
    now = (status.summary.items, status.summary.claimed_done, status.summary.proven)
    if not points or now != (points[-1].scope, points[-1].claimed, points[-1].proven):
        points.append(Point("Now", *now))
    return points


def coverage(status: Status) -> list[Share]:
    """Requirements by how much of their work is claimed done."""
    counted = Counter(entry.coverage for entry in status.requirements)
    proven = Counter(entry.coverage for entry in status.requirements if entry.verdict is Verdict.PROVEN)
    return [Share(str(key), label, counted[key], proven[key], counted.total()) for key, label in COVERAGE.items()]


def grades(status: Status) -> list[Share]:
    """Items that are not dropped, by the lowest grade that their criteria earned. Best first."""
    counted = Counter(entry.grade for entry in live(status))
    proven = Counter(entry.grade for entry in live(status) if entry.verdict is Verdict.PROVEN)
    return [
        Share("" if grade is None else grade.name, label, counted[grade], proven[grade], counted.total())
        for grade, label in GRADES.items()
    ]


def part(number: int, total: int, noun: str, singular: str, plural: str) -> str:
    """`1 of 3 items has`, `No item has`, `All 3 items have`."""
    nouns = count(total, noun, "criteria" * (noun == "criterion"))
    if total == 1 and number:
        return f"The one {noun} {singular}"
    if number == total:
        return f"All {nouns} {plural}"
    if number == 0:
        return f"No {noun} {singular}"
    return f"{number:,} of {nouns} {are(number, singular, plural)}"


def progress_answer(status: Status) -> str:
    if not status.cycles:
        return "No cycle has run yet, so there is no history to draw."
    last = status.cycles[-1]
    subject = f"{last.proven:,} of {count(last.items, 'item')}" if last.proven else "no item"
    text = f"After {count(len(status.cycles), 'cycle')}, {subject}"
    now = status.summary
    if (now.proven, now.items) != (last.proven, last.items):
        return f"{text} {are(last.proven or 1, 'was', 'were')} proven; now it is {now.proven:,} of {now.items:,}."
    text += f" {are(last.proven or 1)} proven"
    if len(status.cycles) == 1:
        return f"{text}."
    change = last.proven - status.cycles[-2].proven
    trend = f"{abs(change):,} {'more' if change > 0 else 'fewer'} than" if change else "the same as"
    return f"{text}, {trend} after the cycle before."


def coverage_answer(status: Status) -> str:
    total, uncovered = status.summary.requirements, status.summary.uncovered
    if not total:
        return "No requirements are recorded, so coverage is unknown."
    proven = sum(share.proven for share in coverage(status))
    proof = f"{proven:,} {are(proven)} proven" if proven else "none is proven"
    if uncovered:
        return f"{part(uncovered, total, 'requirement', 'has', 'have')} no work, and {proof}."
    return f"{part(total, total, 'requirement', 'has', 'have')} work, and {proof}."


def grades_answer(status: Status) -> str:
    entries = live(status)
    if not entries:
        return "There are no items, so there is no evidence to grade."
    strong = sum(entry.grade is not None and entry.grade >= Grade.E3 for entry in entries)
    return f"{part(strong, len(entries), 'item', 'has', 'have')} evidence of grade E3 or better."
