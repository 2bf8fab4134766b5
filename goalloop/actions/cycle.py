"""One cycle: verify a work package, close what is proven, update the loop's files, select the next work and stop."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from goalloop.actions import attempts, checks, judging
from goalloop.actions.load import Survey, assess, failure_excerpts, named, survey
from goalloop.actions.writing import Edits, locked
from goalloop.formats import backlog, bank, blocks, plan, requirements
from goalloop.formats import progress as pages
from goalloop.formats.project import find_project
from goalloop.formats.text import Document
from goalloop.model.bank import Mark
from goalloop.model.base import Claim, GoalloopError, Location, Stop
from goalloop.model.project import Project
from goalloop.model.records import Cycle
from goalloop.model.status import ItemStatus, Status
from goalloop.model.work import Criterion, Home, Item
from goalloop.rules import closure, cycles


def cycle(
    project: str | Path = ".",
    items: Sequence[str] = (),
    *,
    jobs: int = 1,
    budget: float | None = None,
    run_id: str | None = None,
    progress: checks.Progress = checks.print_progress,
) -> Status:
    """Runs one cycle and returns the status after it, whose last cycle is this one."""
    folder = find_project(Path(project))
    items = [items] if isinstance(items, str) else items
    with locked(folder):
        before = survey(folder)
        status = before.status
        selected = _selected(status, items)
        rechecks = cycles.to_recheck(status, selected)
        needed = _criteria_of(status, selected, asked=selected if items else status.project.state.selected)
        lapsed = [c.criterion for entry in rechecks for c in entry.criteria if c.due and not c.criterion.on_request]
        meanings = [c for entry in (*map(status.by_id.__getitem__, selected), *rechecks) for c in entry.criteria]
        if cycles.is_last(status, selected):
            needed += [criterion.criterion for criterion in status.whole.criteria if criterion.due]
            meanings += [*status.whole.criteria, *(entry.check for entry in status.requirements if entry.check)]
        to_judge = [entry.criterion for entry in meanings if entry.to_judge]
        edits = Edits(folder)
        with checks.recording(before, "cycle", needed + lapsed + to_judge, run_id or "") as writer:
            seconds = status.project.settings.budget if budget is None else budget
            results = checks.Checks(before, writer, jobs, progress).run(needed, lapsed, seconds)
            # There is no point in paying for a reading of work that does not run.
            failing = {result.item for result in results if not result.passed}
            _, unjudged = judging.judge_criteria(
                before, writer, [c for c in to_judge if c.item not in failing], progress
            )
            begun = Cycle(
                run=writer.id,
                started=status.now,
                stop=Stop.CHECKPOINT,
                reason="".join(f" Could not judge {name}: {why}." for name, why in list(unjudged.items())[:1]),
                selected=selected,
                rechecked=tuple(entry.item.id for entry in rechecks),
            )
            # Read afresh: the files may have been edited while the checks ran.
            record = _conclude(survey(folder), begun, edits, by_name=bool(items))
            edits.promise(writer.id)
            writer.cycle(record)
        edits.apply()
        return survey(folder).status


def _selected(status: Status, items: Sequence[str]) -> tuple[str, ...]:
    project = status.project
    for finding in project.findings:
        if finding.code in ("conflict", "unreadable") and finding.at.path in project.files.values():
            raise GoalloopError(f"{finding.at}: {finding.message} {finding.fix}")
    if items:
        entries = named(status, items)
        if dropped := next((entry.item for entry in entries if entry.item.claim is Claim.DROPPED), None):
            raise GoalloopError(f"{dropped.at}: {dropped.id} is dropped. Change its status to work on it.")
        return tuple(entry.item.id for entry in entries)
    for name, at in project.state.selected.items():
        if name not in project.by_id:
            raise GoalloopError(f"{at}: {name} is selected, and no item has that id. Correct it, or use --item.")
    return cycles.selection(status)


def _criteria_of(
    status: Status, selected: Sequence[str], asked: Sequence[str] | Mapping[str, object]
) -> list[Criterion]:
    runnable = (c.criterion for name in selected for c in status.by_id[name].criteria if c.runnable)
    return [criterion for criterion in runnable if not criterion.on_request or criterion.item in asked]


def _conclude(checked: Survey, begun: Cycle, edits: Edits, *, by_name: bool) -> Cycle:
    status, project = checked.status, checked.status.project
    record, claims = cycles.conclude(status, begun, by_name)
    tasks = [status.by_id[name] for name in record.closed if status.by_id[name].item.task]
    for entry in tasks:
        attempts.functional(status, entry, record.run, edits, recommended="done")
        attempts.settle_bug(entry.item, edits)
    items = tuple(
        _as_written(status.by_id[item.id], claims[item.id]) if item.id in claims else item for item in project.items
    )
    project = replace(project, items=items)
    record = replace(
        cycles.with_outlook(assess(project, status.runs, checked.tree), record),
        number=len(project.typed_cycles) + len(status.cycles) + 1,
        diagnosis=f"reviews/diagnosis-{record.run}.md" if record.stop is Stop.SAME_FAILURE else "",
    )
    selection = dict.fromkeys(record.next, Location(project.file("state.md")))
    project = replace(project, state=replace(project.state, selected=selection))
    runs = [replace(run, cycle=record, finished=True) if run.id == record.run else run for run in status.runs]
    write_claims(project, claims, edits)
    _write_pages(Survey(assess(project, runs, checked.tree), checked.tree), edits)
    return record


def _as_written(entry: ItemStatus, claim: Claim) -> Item:
    """An item as it will read once the cycle's edits are made."""
    item = replace(entry.item, claim=claim)
    if item.task and claim is Claim.DONE:
        marks = {key: Mark(word, item.at) for key, word in closure.earned(entry).items()}
        return replace(item, task=replace(item.task, marks={**item.task.marks, **marks}, has_entry=True))
    return item


def write_claims(project: Project, claims: Mapping[str, Claim], edits: Edits) -> None:
    """Changes each claim in its home, and in a backlog row that refers to it."""
    if claims and "backlog.md" in project.files:
        edits.put(backlog.with_claims(edits.open(project.file("backlog.md")), claims))
    for item in (project.by_id[name] for name in claims):
        if item.home is Home.BANK:
            edits.put(bank.with_status(edits.open(item.at.path), bank.word(claims[item.id])))
        elif item.home is Home.PLAN:
            write = requirements.with_claim if item.at.path.endswith(".json") else plan.with_claim
            edits.put(write(edits.open(item.at.path), item.id.rpartition(":")[2], claims[item.id]))


def _write_pages(after: Survey, edits: Edits) -> None:
    status, project = after.status, after.status.project
    record = status.cycles[-1]
    shown = [status.by_id[name] for name in (*record.next, *record.selected) if name in status.by_id]
    excerpts = failure_excerpts(status, [*shown, status.whole])

    def page(name: str, title: str) -> Document:
        return blocks.without_conflicts(edits.open(project.file(name), f"# {title}\n"))

    # A memory bank on its own has no loop files, and gets none.
    if project.files.keys() & {"state.md", "backlog.md", "goal.md"}:
        edits.put(pages.state(page("state.md", "State"), status))
        edits.put(pages.index(page("index.md", "Index"), status))
        edits.put(pages.control(page("control.md", "Control"), status))
        edits.put(pages.active_goal(page("active-goal.md", "Active Goal"), status, excerpts))
    if record.diagnosis:
        edits.put_bytes(record.diagnosis, pages.diagnosis(status, excerpts, _tried(after)).encode(errors="replace"))


def _tried(after: Survey) -> tuple[str, ...] | None:
    """The files that changed over the cycles which failed alike; None if some did and they cannot be named."""
    status = after.status
    first = next(run for run in status.runs if run.id == status.cycles[-cycles.SAME_FAILURES].run)
    then = {result.key: result.fingerprint for result in first.results if not result.passed}
    criteria = [c for item in status.project.by_id.values() for c in item.criteria if c.key in then]
    if all(after.tree.fingerprint(criterion) == then[criterion.key] for criterion in criteria):
        return ()
    changes = after.tree.changes(first.content)
    return tuple(sorted({path for criterion in criteria for path in changes(criterion)})) or None
