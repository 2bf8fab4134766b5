"""Sections about the project as it stands. Each works out its answer here, and a template lays it out."""

from collections import Counter

from goalloop.model.base import Claim, Verdict
from goalloop.model.records import Run, Source
from goalloop.model.status import Coverage, ItemStatus, Status
from goalloop.model.words import are, count
from goalloop.report import measures
from goalloop.report.markup import Section, section

MOST_DECISIONS = 5
MOST_ROWS = 15
MOST_OF_A_KIND = 3

_WORST_FIRST = {verdict: rank for rank, verdict in enumerate(Verdict)}
_BAREST_FIRST = {coverage: rank for rank, coverage in enumerate(Coverage)}


def header(status: Status) -> Section:
    checked = [run.started for run in status.runs if not run.damage and _ran_commands(run)]
    return section("header", status.project.folder.name, status=status, last_checked=max(checked, default=None))


def summary(status: Status) -> Section:
    return section("summary", str(status.summary), summary=status.summary)


def decisions(status: Status) -> Section:
    number = len(status.decisions)
    if not number:
        answer = "Nothing needs a decision."
    else:
        answer = f"{count(number, 'matter')} {are(number, 'needs', 'need')} a decision"
        answer += f"; these are the {MOST_DECISIONS} most urgent." if number > MOST_DECISIONS else "."
    shown = status.decisions[:MOST_DECISIONS]
    return section("decisions", answer, decisions=shown, total=number, next_action=status.next_action)


def coverage(status: Status) -> Section:
    rows = sorted(
        status.requirements,
        key=lambda entry: (
            entry.verdict is not Verdict.FAILED,
            entry.verdict.closes,
            _BAREST_FIRST[entry.coverage],
            _WORST_FIRST[entry.verdict],
        ),
    )
    # Requirements with no work share one cause, so they are named together and take no rows.
    bare = [entry.requirement for entry in rows if entry.coverage is Coverage.NO_ITEM]
    worked = [entry for entry in rows if entry.coverage is not Coverage.NO_ITEM]
    return section(
        "coverage",
        measures.coverage_answer(status),
        shares=measures.coverage(status) if rows else [],
        bare=bare,
        worked=worked,
        labels=measures.COVERAGE,
        most=MOST_ROWS,
    )


def grades(status: Status) -> Section:
    shares = measures.grades(status)
    return section("grades", measures.grades_answer(status), shares=shares if shares[0].total else [])


def items(status: Status) -> Section:
    verdicts = Counter(entry.verdict for entry in measures.live(status))
    parts = [f"{verdicts[verdict]:,} {verdict}" for verdict in Verdict if verdicts[verdict]]
    if status.summary.dropped:
        parts.append(f"{status.summary.dropped:,} dropped")
    total = len(status.items)
    if len(parts) == 1:
        answer = f"{measures.part(total, total, 'item', 'is', 'are')} {next(iter(verdicts), 'dropped')}."
    else:
        answer = f"{count(total, 'item')}: {', '.join(parts)}." if parts else "There are no items yet."
    # In a long list each kind gets a few rows and a count, or one common cause would crowd out all the others.
    kinds: dict[tuple[Claim, Verdict, bool], list[ItemStatus]] = {}
    for entry in sorted(status.items, key=_urgency):
        kinds.setdefault((entry.item.claim, entry.verdict, entry.ready), []).append(entry)
    most = total if total <= MOST_ROWS else max(MOST_OF_A_KIND, MOST_ROWS // len(kinds))
    groups = [
        (entries, []) if len(entries) <= most + 1 else (entries[:most], [entry.item.id for entry in entries[most:]])
        for entries in kinds.values()
    ]
    shown = sum(len(rows) for rows, _ in groups)
    if status.whole.criteria:
        groups.append(([status.whole], []))
    return section("items", answer, groups=groups, shown=shown, total=total)


def _urgency(entry: ItemStatus) -> tuple[bool, bool, bool, bool, bool, int]:
    """Failures, then claims that are not borne out, then work in hand, then the rest; what is settled goes last."""
    claim = entry.item.claim
    return (
        claim is Claim.DROPPED,
        entry.verdict.closes,
        entry.verdict is not Verdict.FAILED,
        claim is not Claim.DONE,
        claim is Claim.TODO and not entry.ready,
        _WORST_FIRST[entry.verdict],
    )


def _ran_commands(run: Run) -> bool:
    return any(result.source is Source.COMMAND for result in run.results)
