"""The JSON that commands print. Keys are only ever added."""

from collections.abc import Iterable
from dataclasses import asdict

from goalloop.model.base import Finding, Grade
from goalloop.model.control import Control
from goalloop.model.packet import Packet
from goalloop.model.plans import Plan
from goalloop.model.records import Cycle, Source
from goalloop.model.status import CriterionStatus, ItemStatus, Status
from goalloop.model.work import Criterion
from goalloop.rules import closure

Json = dict[str, object]

_INNER = ("items", "claimed_done", "proven", "base", "marks")


def _grade(grade: Grade | None) -> str | None:
    return None if grade is None else grade.name


def findings(found: Iterable[Finding]) -> list[Json]:
    return [
        {"code": one.code, "severity": one.severity, "at": str(one.at), "message": one.message, "fix": one.fix}
        for one in found
    ]


def _written(one: Criterion) -> Json:
    return {
        "id": one.id,
        "key": one.key,
        "text": one.text,
        "at": str(one.at),
        "commands": one.commands,
        "manual": one.manual,
        "method": one.method.name,
    }


def criterion(entry: CriterionStatus) -> Json:
    return {
        **_written(entry.criterion),
        "verdict": entry.verdict,
        "grade": _grade(entry.grade),
        "needs": _grade(entry.needs),
        "reason": entry.reason,
        "flaky": entry.flaky,
        "unsigned": entry.unsigned,
        "signer": entry.statement.by if entry.statement else None,
        "baseline": entry.baseline or None,
        "judge": entry.result.reason if entry.result and entry.result.source is Source.JUDGE else None,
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
        "unsigned": entry.unsigned,
        "ready": entry.ready,
        "reason": entry.reason,
        "changed": entry.changed,
        "depends_on": entry.item.depends_on,
        "blockers": entry.blockers,
        "notes": entry.item.notes,
        **({"tier": entry.item.task.tier, "feature": entry.item.task.feature} if entry.item.task else {}),
        **({"closure": {**asdict(entry.closure), "met": entry.closure.met}} if entry.closure else {}),
        "criteria": [criterion(one) for one in entry.criteria],
    }


def _control(control: Control, *, now: bool) -> Json:
    """With `now`, a gate whose stage has not come does not apply."""
    gates = [
        {
            "name": gate.name,
            "state": gate.state_now if now else gate.state,
            "reason": gate.reason_now if now else gate.reason,
        }
        | {"stage": gate.stage, "unsigned": gate.unsigned}
        for gate in control.gates
    ]
    stages = [
        {"stage": one.stage.number, "ended": one.ended, "needs": one.needs.name, "lacks": one.lacks}
        for one in control.stages
    ]
    return {"frozen": control.freeze is not None, "signers": control.signed, "gates": gates, "stages": stages}


def packet(status: Status, found: Packet) -> Json:
    criteria = [
        {**criterion(one.entry), "evidence": one.evidence, "runner": one.runner or None, "risk": one.risk}
        for one in found.lines
    ]
    waivers = [
        {"id": one.about, "owner": one.statement.by, "holds": one.holds, "unsigned": one.unsigned}
        | {name: getattr(one.statement, name) for name in ("risk", "blast_radius", "rollback", "expires")}
        for one in found.waivers
    ]
    return {
        "decision": found.decision,
        "missing": [{**asdict(gap), "at": str(gap.at)} for gap in found.gaps],
        "summary": asdict(status.summary),
        "commit": status.commit or None,
        "fingerprint": status.control.fingerprint,
        "policy": status.project.settings.policy,
        "criteria": criteria,
        **_control(status.control, now=False),
        "waivers": waivers,
        "acknowledged": {name: run.by for name, run in status.control.acknowledged.items()},
    }


def policy(found: Status) -> Json:
    done = sum(entry.closure is not None for entry in found.items)
    return {"name": found.project.settings.policy, "done": done, "met": closure.tally(found)}


def status(found: Status) -> Json:
    return {
        "summary": asdict(found.summary),
        "policy": policy(found),
        "checks_on_record": any(run.results for run in found.runs),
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
                "reason": entry.reason,
                "methods": {method.name: verdict for method, verdict in entry.methods.items()},
                "check": entry.check and criterion(entry.check),
            }
            for entry in found.requirements
        ],
        **_control(found.control, now=True),
        "decisions": [{**asdict(decision), "at": str(decision.at)} for decision in found.decisions],
        "findings": findings(found.findings),
    }


def plan(read: Plan) -> Json:
    tasks = [
        {
            "id": task.id,
            "title": task.title,
            "at": str(task.at),
            "claim": task.claim,
            "depends_on": task.depends_on,
            "files": [{"action": verb, "path": path} for verb, path in task.files],
            "criteria": list(map(_written, task.criteria)),
            "edge_criteria": list(map(_written, task.edge_cases)),
            "quality_constraints": task.has_constraints,
        }
        for task in read.tasks
    ]
    return {"plan": read.path, "format": read.form, "tasks": tasks, "criteria": list(map(_written, read.criteria))}


def cycle(record: Cycle, after: Status) -> Json:
    fields = {name: value for name, value in asdict(record).items() if name not in _INNER}
    return {
        **fields,
        "started": record.started.isoformat(timespec="seconds"),
        "reopened": record.reopened,
        "summary": asdict(after.summary),
        "next_action": after.next_action,
    }
