"""Reads a project and its ledger, and weighs one against the other. Runs no check and writes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from goalloop.evidence import git, ledger, logs, signatures
from goalloop.evidence.fingerprint import Tree
from goalloop.formats.project import find_project, read_project, settings_of
from goalloop.formats.text import UnreadableError, inside, read_bytes
from goalloop.model.base import GoalloopError, Verdict
from goalloop.model.project import POLICIES, Project
from goalloop.model.records import Result, Run
from goalloop.model.status import ItemStatus, Status
from goalloop.model.words import some
from goalloop.rules import advice, items, requirements, table
from goalloop.rules.authority import Authority
from goalloop.rules.history import History
from goalloop.rules.people import People
from goalloop.rules.verdicts import Facts


@dataclass(frozen=True, slots=True)
class Survey:
    """A status, and the view of the files that it was computed from."""

    status: Status
    tree: Tree


def load(path: str | Path = ".", *, policy: str | None = None) -> Status:
    """What is claimed and what is proven in the project that holds `path`. `policy` stands in for the setting."""
    return survey(find_project(Path(path)), policy=policy).status


def survey(folder: Path, *, strict: bool = False, policy: str | None = None) -> Survey:
    if policy and policy not in POLICIES:
        raise GoalloopError(f"{policy!r} is not a policy. Give one of {', '.join(POLICIES)}.")
    settings = settings_of(folder)
    project = read_project(folder, replace(settings, policy=policy or settings.policy))
    if project.bank:
        missing = [cited.text for item in project.items if item.task for cited in item.task.missing]
        project = replace(project, bank=replace(project.bank, ignored=git.ignored(folder, missing)))
    runs = ledger.read(inside(folder, ledger.FOLDER), len(project.typed_cycles))
    tree = Tree(project, {pair for run in runs if not run.damage for pair in run.outputs.items()})
    return Survey(assess(project, runs, tree, strict=strict), tree)


def assess(project: Project, runs: Sequence[Run], tree: Tree, *, strict: bool = False) -> Status:
    history, now = History(runs), datetime.now(UTC)
    authority = Authority(history, project.settings.executor, None, signatures.verify)
    changes = cache(lambda run: tree.changes(history.runs[run].content))
    filled = cache(tree.is_filled)
    facts = Facts(
        history=history,
        people=People(authority, now.date()),
        fingerprint=tree.fingerprint,
        changed=lambda criterion, run: changes(run.id)(criterion),
        delivered=lambda item: bool(item.files) and all(map(filled, item.files)),
        leaves=tree.leaves,
        unmatched=cache(tree.unmatched),
        tampered=lambda run: "",
        baseline=lambda key: "",
        has_judge=bool(project.settings.judge),
    )
    judged = items.judge_items(project, facts)
    status = Status(
        project=project,
        now=now,
        commit=git.commit(project.folder),
        items=tuple(judged[:-1]),
        whole=judged[-1],
        requirements=tuple(requirements.judge_requirements(project, {entry.item.id: entry for entry in judged}, facts)),
        runs=tuple(runs),
    )
    status = replace(status, findings=table.findings_of(status, strict=strict))
    return replace(status, decisions=advice.decisions(status), next_action=advice.next_action(status))


def named(status: Status, names: Sequence[str]) -> list[ItemStatus]:
    """The items that a user named, in any letter case and with or without commas."""
    known = {name.casefold(): entry for name, entry in status.by_id.items()}
    found = {}
    for name in (part.strip() for text in names for part in text.split(",") if part.strip()):
        if name.casefold() not in known:
            ids = some((entry.item.id for entry in status.items), 8) or "none yet"
            raise GoalloopError(f"No item has the id {name}. The items are: {ids}.")
        found[name.casefold()] = known[name.casefold()]
    return list(found.values())


def excerpt(status: Status, result: Result, lines: int = 20) -> str:
    """The end of what a check printed, or "" if it printed nothing or its log is gone."""
    texts = []
    for path in result.logs:
        try:
            if path.startswith(f"{logs.FOLDER}/") and ".." not in path:
                texts.append(read_bytes(inside(status.project.folder, path), path).decode(errors="replace"))
        except UnreadableError:
            continue
    return "\n".join(line[:300] for line in logs.clean("".join(texts)).rstrip().splitlines()[-lines:])


def failure_excerpts(status: Status, entries: Sequence[ItemStatus], most: int = 12) -> dict[str, str]:
    failed = [c for entry in entries for c in entry.criteria if c.verdict is Verdict.FAILED][:most]
    return {c.criterion.key: excerpt(status, c.result) for c in failed if c.result}
