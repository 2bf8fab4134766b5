"""The one table of rules. Codes are permanent."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from goalloop.model.base import Finding, Severity
from goalloop.model.plans import Plan
from goalloop.model.status import Status
from goalloop.model.work import Criterion
from goalloop.rules import agents, claims, closure, controls, lint, plans

T = TypeVar("T")
Rule = Callable[[Status], Iterator[Finding]]

RULES: tuple[Rule, ...] = (
    claims.edited_run,
    claims.missing_run,
    claims.interrupted_run,
    claims.unproven_done,
    claims.stale_done,
    claims.failing_goal,
    claims.unproven_requirement,
    claims.judged_only,
    claims.flaky,
    *closure.RULES,
    *controls.RULES,
    agents.agent_stopped,
    lint.repeated_id,
    lint.unknown_dependency,
    lint.dependency_cycle,
    lint.open_dependency,
    lint.unknown_requirement,
    lint.unknown_selection,
    lint.no_deliverable,
    lint.missing_deliverable,
    lint.no_criteria,
    lint.no_command,
    lint.not_understood,
    lint.cannot_fail,
    lint.outside_project,
    lint.unmatched_inputs,
    lint.incomplete_oracle,
)

# The readers report these as they go, since only they see the text.
READING = {
    "unreadable": "Every file can be read: it is text, valid, within the limits and inside the project.",
    "conflict": "No file has git conflict markers, other than in the parts that goalloop rebuilds.",
    "unclosed": "Every fence and comment is closed.",
    "bad-record": "Every row and task record has an id, a known status and cells of the right form.",
    "unknown-item": "Every heading of verifier.md that looks like an id names an item.",
    "id-not-first": "A heading of verifier.md that names an item starts with its id.",
    "not-a-criterion": "What looks like a criterion is written as one, so that it counts.",
    "left-out": "No open work or check stands where it is not read. It holds back the packet, and `--strict` fails.",
    "plan-fallback": "An XML plan is whole, with each task and criteria block closed and no id repeated.",
    "plan-status": "A task's status in a plan is a known one. Any other is taken as pending.",
    "incomplete-requirement": "A requirement says what must happen, in a `then`.",
    "unmatched-plans": "Every entry of `plans` in goalloop.yml matches a file.",
}

STRICT = frozenset(("stale-done", "paper-trail", "left-out"))
"""Warnings that `--strict` makes errors."""


def code_of(rule: Callable[..., object]) -> str:
    return rule.__name__.replace("_", "-")


def reference() -> dict[str, str]:
    """Every finding's code, with what must hold."""
    rules: tuple[Callable[..., object], ...] = (*RULES, *plans.RULES, plans.ticked_not_run)
    return READING | {code_of(rule): " ".join(rule.__doc__.split()) for rule in rules if rule.__doc__}


def coded(subject: T, rules: Iterable[Callable[[T], Iterator[Finding]]]) -> list[Finding]:
    return [replace(finding, code=code_of(rule)) for rule in rules for finding in rule(subject)]


def plan_findings(plan: Plan, was_run: Callable[[Criterion], bool]) -> tuple[Finding, ...]:
    ticked = (replace(one, code=code_of(plans.ticked_not_run)) for one in plans.ticked_not_run(plan, was_run))
    return worst_first((*plan.findings, *coded(plan, plans.RULES), *ticked))


def worst_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    rank = {severity: index for index, severity in enumerate(Severity)}
    # A file that cannot be read is the cause of much else.
    return tuple(sorted(findings, key=lambda one: (rank[one.severity], one.code != "unreadable", one.at)))


def findings_of(status: Status, *, strict: bool = False) -> tuple[Finding, ...]:
    found = [*status.project.findings, *coded(status, RULES)]
    return worst_first(replace(one, severity=Severity.ERROR) if strict and one.code in STRICT else one for one in found)
