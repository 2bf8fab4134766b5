"""The JSON that commands print. Keys are only ever added."""

from collections.abc import Iterable
from dataclasses import asdict

from goalloop.model.base import Finding, Grade
from goalloop.model.records import Cycle
from goalloop.model.status import CriterionStatus, ItemStatus, Status

Json = dict[str, object]


def _grade(grade: Grade | None) -> str | None:
    return None if grade is None else grade.name


def findings(found: Iterable[Finding]) -> list[Json]:
    return [
        {"code": one.code, "severity": one.severity, "at": str(one.at), "message": one.message, "fix": one.fix}
        for one in found
    ]


def criterion(entry: CriterionStatus) -> Json:
    written = entry.criterion
    return {
        "id": written.id,
        "key": written.key,
        "text": written.text,
        "at": str(written.at),
        "commands": written.commands,
        "manual": written.manual,
        "verdict": entry.verdict,
        "grade": _grade(entry.grade),
        "needs": _grade(entry.needs),
        "reason": entry.reason,
        "flaky": entry.flaky,
        "run": entry.result.run if entry.result else None,
        "logs": entry.result.logs if entry.result else (),
    }


def item(entry: ItemStatus) -> Json:
    return {
        "id": entry.item.id,
        "title": entry.item.title,
        "at": str(entry.item.at),
        "claim": entry.item.claim,
        "verdict": entry.verdict,
        "grade": _grade(entry.grade),
        "ready": entry.ready,
        "reason": entry.reason,
        "changed": entry.changed,
        "depends_on": entry.item.depends_on,
        "notes": entry.item.notes,
        "criteria": [criterion(one) for one in entry.criteria],
    }


def status(found: Status) -> Json:
    return {
        "summary": asdict(found.summary),
        "next_action": found.next_action,
        "items": [item(entry) for entry in found.items],
        "goal": item(found.whole),
        "requirements": [
            {
                "id": entry.requirement.id,
                "title": entry.requirement.title,
                "at": str(entry.requirement.at),
                "claim": entry.requirement.claim,
                "items": entry.items,
                "coverage": entry.coverage,
                "verdict": entry.verdict,
            }
            for entry in found.requirements
        ],
        "decisions": [{**asdict(decision), "at": str(decision.at)} for decision in found.decisions],
        "findings": findings(found.findings),
    }


def cycle(record: Cycle, after: Status) -> Json:
    fields = {name: value for name, value in asdict(record).items() if name not in ("items", "claimed_done", "proven")}
    return {
        **fields,
        "started": record.started.isoformat(timespec="seconds"),
        "reopened": record.reopened,
        "summary": asdict(after.summary),
        "next_action": after.next_action,
    }
