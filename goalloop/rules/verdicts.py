"""From results to verdicts. This is where "proven" is decided, and nowhere else."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from goalloop.model.base import Claim, Grade, Severity, Verdict
from goalloop.model.project import Project
from goalloop.model.records import Result, Run, Source
from goalloop.model.status import Coverage, CriterionStatus, ItemStatus, RequirementStatus
from goalloop.model.words import clip, some
from goalloop.model.work import Criterion, Item
from goalloop.rules import shell

_RANK = {verdict: rank for rank, verdict in enumerate(Verdict)}
_GRADES = {Source.COMMAND: Grade.E3, Source.ATTACHMENT: Grade.E2}


@dataclass(frozen=True, slots=True, kw_only=True)
class Facts:
    """What only the files on disk can tell. Each is asked only when it matters, since it reads them."""

    fingerprint: Callable[[Criterion], str]
    changed: Callable[[Criterion, Run], tuple[str, ...]]
    delivered: Callable[[Item], bool]
    leaves: Callable[[Criterion], str]
    unmatched: Callable[[tuple[str, ...]], list[str]]


class History:
    """The ledger's results by criterion, and which run saw which."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = {run.id: run for run in runs}
        self.results: dict[str, list[Result]] = defaultdict(list)
        self._bits = {run.id: 1 << index for index, run in enumerate(runs)}
        self._seen: dict[str, int] = {}
        for run in runs:
            self._seen[run.id] = 0
            for parent in run.parents:
                self._seen[run.id] |= self._bits.get(parent, 0) | self._seen.get(parent, 0)
            for result in run.results:
                self.results[result.key].append(result)

    def latest(self, results: Sequence[Result]) -> Result:
        """The last by ancestry; between runs that did not see each other, a failure."""
        if len(results) == 1:
            return results[0]
        seen = 0
        for result in results:
            seen |= self._seen[result.run]
        last = {result.run: result for result in results if not seen & self._bits[result.run]}
        return min(reversed(last.values()), key=lambda result: result.passed)

    def trusted(self, key: str) -> Sequence[Result]:
        """An edited run may have held a failure, so it also cancels what came before it."""
        results = self.results.get(key, ())
        for index in reversed(range(len(results))):
            if self.runs[results[index].run].damage:
                return results[index + 1 :]
        return results


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=_RANK.__getitem__, default=Verdict.UNVERIFIED)


def needed(item: Item, criterion: Criterion) -> Grade:
    asked = max((grade for grade in (item.grade, criterion.grade) if grade), default=Grade.E3)
    important = item.priority.startswith(("P0", "P1")) or (item.stage or 0) >= 2
    return max(asked, Grade.E4 if criterion.manual else Grade.E3 if important else Grade.E1)


def obstacle(criterion: Criterion, facts: Facts) -> str:
    """Why a criterion's commands prove nothing, and so are never run."""
    if criterion.unclear:
        return f"goalloop does not understand: {clip(criterion.unclear)}"
    if any(map(shell.cannot_fail, criterion.steps)):
        return "its command cannot fail"
    if word := facts.leaves(criterion):
        return f"its command reaches `{word}`, outside what the fingerprint covers"
    return ""


def judge_criterion(item: Item, criterion: Criterion, history: History, facts: Facts) -> CriterionStatus:
    needs = needed(item, criterion)
    blocked = obstacle(criterion, facts)
    results = () if blocked else history.trusted(criterion.key)
    now = facts.fingerprint(criterion) if results else ""
    fresh = [result for result in results if result.fingerprint == now]
    result = _deciding(fresh, results, history)
    grade: Grade | None
    if result and not result.passed:
        verdict, grade, reason = Verdict.FAILED, None, result.reason
    elif result:
        grade = _GRADES[result.source]
        verdict, reason = _weigh(grade, needs, stale=result.fingerprint != now)
    else:
        claimed = criterion.ticked or item.claim is Claim.DONE
        grade = Grade.E1 if facts.delivered(item) else Grade.E0 if claimed else None
        enough = grade is Grade.E1 and needs is Grade.E1 and not blocked and criterion.key not in history.results
        verdict, reason = (Verdict.PROVEN, "") if enough else (Verdict.UNVERIFIED, blocked or _lack(criterion, needs))
    is_fresh = result is not None and result.fingerprint == now
    machine_done = not criterion.steps or (is_fresh and grade is Grade.E3)
    return CriterionStatus(
        criterion=criterion,
        verdict=verdict,
        grade=grade,
        needs=needs,
        reason=reason,
        result=result,
        fresh=is_fresh,
        flaky=bool(
            result and result.passed and any(not other.passed and other.source is result.source for other in fresh)
        ),
        obstacle=blocked,
        unmatched=tuple(facts.unmatched(criterion.inputs)) if criterion.inputs else (),
        needs_person=needs > Grade.E3 and machine_done and not blocked and verdict is not Verdict.FAILED,
    )


def _deciding(fresh: Sequence[Result], results: Sequence[Result], history: History) -> Result | None:
    if len(results) < 2:
        return results[0] if results else None
    # Anyone can attach a passing log, so one never outweighs what goalloop saw for itself.
    for candidates in (fresh, results):
        binding = [result for result in candidates if result.source is Source.COMMAND or not result.passed]
        if any(result.source is Source.COMMAND for result in binding):
            return history.latest(binding)
        if candidates and not _ran_and_failed(results, history):
            return history.latest(candidates)
    return None


def _ran_and_failed(results: Sequence[Result], history: History) -> bool:
    ran = [result for result in results if result.source is Source.COMMAND]
    return bool(ran) and not history.latest(ran).passed


def _weigh(grade: Grade, needs: Grade, *, stale: bool) -> tuple[Verdict, str]:
    if grade < needs:
        return Verdict.WEAK, f"it has {grade} evidence and needs {needs}"
    return (Verdict.STALE, "it passed on other content") if stale else (Verdict.PROVEN, "")


def _lack(criterion: Criterion, needs: Grade) -> str:
    if criterion.steps:
        return "it has not been run"
    if criterion.manual or needs > Grade.E3:
        return "it needs a person's " + ("acceptance" if needs is Grade.E5 else "review")
    return {Grade.E1: "its deliverable is missing or empty", Grade.E2: "nothing is attached"}.get(
        needs, "it has no command"
    )


def judge_items(project: Project, history: History, facts: Facts) -> list[ItemStatus]:
    """Every item, and last the goal as a whole."""
    errors = [finding for finding in project.findings if finding.severity is Severity.ERROR]
    misread = {finding.subject: finding.at for finding in errors}
    # If the file of criteria is unreadable, any item may have more of them than are known.
    lost = next((f.at for f in errors if f.code == "unreadable" and f.at.path == project.file("verifier.md")), None)
    done = {item.id for item in project.items if item.claim is Claim.DONE}
    judged = []
    for item in (*project.items, project.whole):
        criteria = tuple(judge_criterion(item, criterion, history, facts) for criterion in item.criteria)
        verdict = worst(entry.verdict for entry in criteria)
        culprit = next((entry for entry in criteria if entry.verdict is verdict), None)
        reason = "it has no criteria" if not culprit else culprit.reason and f"{culprit.criterion.id}: {culprit.reason}"
        changed: tuple[str, ...] = ()
        if verdict is Verdict.STALE:
            changed, reason = _staleness(criteria, history, facts)
        if (at := misread.get(item.id) or lost) and _RANK[verdict] > _RANK[Verdict.UNVERIFIED]:
            verdict, reason = Verdict.UNVERIFIED, f"{at} has an error"
        grades = [entry.grade for entry in criteria] or [Grade.E0 if item.claim is Claim.DONE else None]
        judged.append(
            ItemStatus(
                item=item,
                verdict=verdict,
                grade=None if None in grades else min(grade for grade in grades if grade is not None),
                ready=item.claim is Claim.TODO and done.issuperset(item.depends_on),
                criteria=criteria,
                reason=reason,
                changed=changed,
                delivered=facts.delivered(item),
            )
        )
    return judged


def _staleness(criteria: Sequence[CriterionStatus], history: History, facts: Facts) -> tuple[tuple[str, ...], str]:
    stale = [(entry.criterion, entry.result) for entry in criteria if entry.verdict is Verdict.STALE and entry.result]
    if moved := [path for _, result in stale if not result.fingerprint for path in history.runs[result.run].moved]:
        paths = tuple(dict.fromkeys(moved))
        return paths, f"{some(paths, 3)} changed while its checks ran (delete or git-ignore a file that they write)"
    paths = tuple(
        sorted({path for criterion, result in stale for path in facts.changed(criterion, history.runs[result.run])})
    )
    return paths, f"{some(paths, 3) or 'the content'} changed after it passed"


def judge_requirements(project: Project, items: Mapping[str, ItemStatus]) -> list[RequirementStatus]:
    serving: dict[str, list[ItemStatus]] = defaultdict(list)
    for item in project.items:
        for name in item.reqs if item.claim is not Claim.DROPPED else ():
            serving[name.casefold()].append(items[item.id])
    judged = []
    for requirement in project.requirements:
        work = serving[requirement.id.casefold()]
        done = sum(entry.item.claim is Claim.DONE for entry in work)
        coverage = Coverage.ALL_DONE if done == len(work) else Coverage.PARTLY_DONE if done else Coverage.NONE_DONE
        judged.append(
            RequirementStatus(
                requirement=requirement,
                items=tuple(entry.item.id for entry in work),
                coverage=coverage if work else Coverage.NO_ITEM,
                verdict=worst(entry.verdict for entry in work),
            )
        )
    return judged
