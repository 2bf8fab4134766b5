"""Reads the ledger. Every chain is checked; the results of an old run are parsed only if they are asked for."""

import heapq
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, overload

from goalloop.evidence import chain, fingerprint, parallel
from goalloop.evidence.chain import Record
from goalloop.evidence.ledger import FOLDER, MISNAMED, RUN_ID
from goalloop.model.base import FORMAT, GoalloopError, Location, Stop
from goalloop.model.records import Act, Content, Cycle, Event, Failure, Index, Result, Run, Source, Statement

T = TypeVar("T")

RECENT = 20  # runs whose results are parsed at once, unless they are large
LARGE = 1_000_000  # bytes of ledger that are worth a second process

_SOURCES = {source.value: source for source in Source}


def read(folder: Path) -> tuple[Run, ...]:
    """Every run, ancestors first."""
    with reading(folder) as (runs, _):
        return runs()


@contextmanager
def reading(folder: Path) -> Iterator[tuple[Callable[[], tuple[Run, ...]], bool]]:
    """Starts to `read`. Gives a function that finishes it, and whether there is time for other work first."""
    sizes = {}
    with suppress(OSError):
        for entry in (entry for entry in os.scandir(folder) if entry.name.endswith(".jsonl")):
            sizes[entry.path] = 0
            with suppress(OSError):
                sizes[entry.path] = entry.stat().st_size
    paths, is_large = sorted(sizes), sum(sizes.values()) > LARGE
    old, size = len(paths), 0
    while old > max(0, len(paths) - RECENT) and size <= LARGE:
        size += sizes[paths[old := old - 1]]

    def check() -> list[chain.Checked | str]:
        return [chain.check(path, lazy=index < old) for index, path in enumerate(paths)]

    with parallel.meanwhile(check, worthwhile=is_large) as checked:
        yield lambda: _ordered(map(_read_run, paths, checked())), is_large


def _ordered(found: Iterable[Run | None]) -> tuple[Run, ...]:
    runs = {run.id: run for run in found if run}
    for run in list(runs.values()):
        for parent, link in run.parents.items():
            if parent in runs and not runs[parent].damage and link and link not in runs[parent].hashes:
                runs[parent] = replace(runs[parent], damage=f"it is no longer what the later run {run.id} saw")
    return tuple(_ancestors_first(runs))


def is_concluded(folder: Path, name: str) -> bool:
    """Whether a run got as far as its conclusion, which is what its edits to the project's files follow from."""
    path = f"{folder}/{name}.jsonl"
    run = _read_run(path, chain.check(path)) if RUN_ID.fullmatch(name) else None
    return bool(run and not run.damage and (run.finished or run.cycle))


def _ancestors_first(runs: Mapping[str, Run]) -> Iterable[Run]:
    """Clocks differ between machines, so time only orders runs that did not see each other."""
    waiting = {name: {parent for parent in run.parents if parent in runs} for name, run in runs.items()}
    children: dict[str, list[str]] = {name: [] for name in runs}
    for name, parents in waiting.items():
        for parent in parents:
            children[parent].append(name)
    ready = sorted((runs[name].started, name) for name, parents in waiting.items() if not parents)
    while ready:
        _, name = heapq.heappop(ready)
        del waiting[name]
        yield runs[name]
        for child in children[name]:
            waiting[child].remove(name)
            if not waiting[child]:
                heapq.heappush(ready, (runs[child].started, child))
    for name in waiting:
        yield replace(runs[name], parents={}, damage="its ancestry is a circle")


def _damaged(name: str, why: str) -> Run:
    return Run(id=name[:-6], at=Location(f"{FOLDER}/{name}"), started=datetime.min.replace(tzinfo=UTC), damage=why)


def _read_run(path: str, checked: chain.Checked | str) -> Run | None:
    name = path.rpartition("/")[2]
    if isinstance(checked, str):
        return _damaged(name, checked)
    records, hashes, unparsed, broken, version = checked
    if not records and not broken:
        return None  # killed before it wrote anything
    if version > FORMAT:
        problem_words = f"This run has format {version}, and this goalloop reads up to {FORMAT}."
        raise GoalloopError(f"{FOLDER}/{name}:1: {problem_words} Upgrade it.")
    try:
        run = _as_run(path, records, hashes, unparsed)
    except chain.FAULTS:
        return _damaged(name, "it is not a run that goalloop wrote")
    if records[0].get("id") != run.id:
        return replace(run, damage=MISNAMED)
    return (
        replace(run, at=Location(run.at.path, broken), damage="it was edited after it was written") if broken else run
    )


def _results(run: str, records: Iterable[Record], files: Record, comparable: bool) -> tuple[Result, ...]:
    # A pass says nothing of any content if that content changed under it, or was measured another way.
    unsettled, renamed = set(files.get("unsettled", ())), files.get("settled", {})
    return tuple(
        [
            Result(
                run=run,
                key=str(record["key"]),
                item=record["item"],
                source=_SOURCES[record["source"]],
                passed=record["passed"] is True,
                fingerprint=""
                if not comparable or (seen in unsettled and record["passed"])
                else renamed.get(seen, seen),
                reason=record.get("reason", ""),
                exits=tuple(record.get("exits", ())),
                output_digest=record.get("output_digest", ""),
                seconds=record.get("seconds", 0.0),
                skipped=record.get("skipped", 0),
                logs=tuple(record.get("logs", ())),
            )
            for record in records
            if record["type"] == "result" and (seen := record.get("fingerprint", "")) is not None
        ]
    )


class _Unparsed(Sequence[Result]):
    """An old run's results. They are read again when they are wanted, so that a long ledger takes little memory."""

    def __init__(self, run: str, path: str, hashes: str, files: Record, comparable: bool) -> None:
        self._given = (run, path, hashes, files, comparable)

    @cached_property
    def _parsed(self) -> tuple[Result, ...]:
        run, path, hashes, files, comparable = self._given
        try:
            if (records := chain.unparsed_results(path, hashes)) is not None:
                return _results(run, records, files, comparable)
        except chain.FAULTS:
            raise GoalloopError(f"{FOLDER}/{run}.jsonl:1: This is not a run that goalloop wrote. Restore it.") from None
        raise GoalloopError(f"{FOLDER}/{run}.jsonl:1: This run has changed or gone since it was read. Try again.")

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Result]: ...
    def __getitem__(self, index: int | slice) -> Result | Sequence[Result]:
        return self._parsed[index]

    def __iter__(self) -> Iterator[Result]:
        return iter(self._parsed)

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        return len(self._parsed)


def _as_run(path: str, records: list[Record], hashes: str, unparsed: chain.Unparsed | None) -> Run:
    name = path.rpartition("/")[2]
    header, run = records[0], name[:-6]
    started, by = datetime.fromisoformat(header["started"]).astimezone(UTC), str(header.get("by", ""))
    types = [record["type"] for record in records]
    single = dict(zip(types, records, strict=True))
    files, comparable = single.get("files", {}), header["fingerprint"] == fingerprint.VERSION
    results: Sequence[Result] = _results(run, records, files, comparable) if "result" in single else ()
    index = None
    if unparsed and (results or by):
        results = (*_Unparsed(run, path, hashes, files, comparable), *results)
    elif unparsed:
        keys, fingerprints, has_failure = unparsed
        results = _Unparsed(run, path, hashes, files, comparable)
        index = Index(keys, fingerprints.union(files.get("settled", {}).values()), has_failure)
    # A signature covers only what precedes it, so it counts only where nothing but the end follows.
    sealed = types.index("seal") if "seal" in single and set(types[types.index("seal") + 1 :]) <= {"end"} else 0
    return Run(
        id=run,
        at=Location(f"{FOLDER}/{name}"),
        started=started,
        kind=str(header["kind"]),
        by=by,
        parents={parent: str(link) for parent, link in header["parents"].items()},
        hashes=hashes,
        content=Content(
            commit=str(header["commit"]), differs=None if (found := header["differs"]) is None else dict(found)
        ),
        results=results,
        index=index,
        cycle=_as_cycle(run, started, single["cycle"]) if "cycle" in single else None,
        outputs=dict(files.get("outputs", {})),
        moved=tuple(files.get("moved", ())),
        signature=str(records[sealed].get("signature", "")) if sealed else "",
        signed=hashes.split()[sealed - 1] if sealed else "",
        statements=tuple(
            _made(Statement, r, run=run, by=by, act=Act(r["act"])) for r in records if r["type"] == "statement"
        ),
        events=tuple(_made(Event, record, run=run) for record in records if record["type"] == "event"),
        terms=dict(single.get("terms", {}).get("terms", {})),
        unapproved=dict(header.get("unapproved", {})),
        finished="end" in single,
    )


def _as_cycle(run: str, started: datetime, record: Record) -> Cycle:
    failures = tuple(_made(Failure, failure) for failure in record["failures"])
    return _made(Cycle, record, run=run, started=started, stop=Stop(record["stop"]), failures=failures)


def _made(kind: type[T], record: Mapping[str, Any], **given: object) -> T:
    """A later version may add fields, which are left out here."""
    known = (name for name in getattr(kind, "__slots__", ()) if name in record)
    return kind(**{name: tuple(record[name]) if type(record[name]) is list else record[name] for name in known} | given)


def numbered(runs: Sequence[Run], typed_cycles: int) -> tuple[Run, ...]:
    """Cycles are numbered on from those that were typed by hand."""
    ordered = list(runs)
    for index, run in enumerate(ordered):
        if run.cycle and not run.damage:
            typed_cycles += 1
            ordered[index] = replace(run, cycle=replace(run.cycle, number=typed_cycles))
    return tuple(ordered)
