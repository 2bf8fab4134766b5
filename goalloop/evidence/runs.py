"""Reads the ledger. Every chain is checked; the results of an old run are parsed only if they are asked for."""

import heapq
import json
import os
import re
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, overload

from goalloop.evidence import fingerprint
from goalloop.evidence.ledger import FOLDER, MISNAMED, RUN_ID, canonical, link_of
from goalloop.model.base import FORMAT, GoalloopError, Location, Stop
from goalloop.model.records import Act, Content, Cycle, Event, Failure, Index, Result, Run, Source, Statement

T = TypeVar("T")
Record = dict[str, Any]

MAX_BYTES = 256 * 1024 * 1024
RECENT = 20  # runs whose results are parsed at once

_START, _END = len(b'{"hash":"'), len(b'{"hash":"') + 32
_RESULT = b'"source":"command","type":"result"}'
_KEY = re.compile(rb',"key":"(\w+)"')
_FINGERPRINT = re.compile(rb',"fingerprint":"(\w+)"')
_SOURCES = {source.value: source for source in Source}
_FAULTS = (KeyError, TypeError, ValueError, IndexError, AttributeError, OverflowError)


def read(folder: Path) -> tuple[Run, ...]:
    """Every run, ancestors first."""
    try:
        names = sorted(name for name in os.listdir(folder) if name.endswith(".jsonl"))  # noqa: PTH208
    except OSError:
        return ()
    found = (_read_run(folder, name, lazy=index < len(names) - RECENT) for index, name in enumerate(names))
    runs = {run.id: run for run in found if run}
    for run in list(runs.values()):
        for parent, link in run.parents.items():
            if parent in runs and not runs[parent].damage and link and link not in runs[parent].hashes:
                runs[parent] = replace(runs[parent], damage=f"it is no longer what the later run {run.id} saw")
    return tuple(_ancestors_first(runs))


def is_concluded(folder: Path, name: str) -> bool:
    """Whether a run got as far as its conclusion, which is what its edits to the project's files follow from."""
    run = _read_run(folder, f"{name}.jsonl") if RUN_ID.fullmatch(name) else None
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


def _read_run(folder: Path, name: str, *, lazy: bool = False) -> Run | None:
    try:
        status = os.lstat(path := f"{folder}/{name}")
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_BYTES:
            return _damaged(name, "it is a link, a folder or too large")
        with open(path, "rb", buffering=0) as stream:  # noqa: PTH123
            data = stream.readall()
    except OSError as problem:
        return _damaged(name, f"it cannot be read ({problem.strerror})")
    records, hashes, unparsed = _as_written(data, lazy=lazy)
    broken = 0
    if not records:
        records, hashes, broken = _chain(data)
    if not records and not broken:
        return None  # killed before it wrote anything
    if (version := _format(data, records if not broken else ())) > FORMAT:
        problem_words = f"This run has format {version}, and this goalloop reads up to {FORMAT}."
        raise GoalloopError(f"{FOLDER}/{name}:1: {problem_words} Upgrade it.")
    try:
        run = _as_run(name, records, hashes, unparsed)
    except _FAULTS:
        return _damaged(name, "it is not a run that goalloop wrote")
    if records[0].get("id") != run.id:
        return replace(run, damage=MISNAMED)
    return (
        replace(run, at=Location(run.at.path, broken), damage="it was edited after it was written") if broken else run
    )


def _format(data: bytes, records: Sequence[Record]) -> int:
    """Read apart from the chain if need be, which a newer format may build in another way."""
    try:
        return int((records[0] if records else json.loads(data.partition(b"\n")[0]))["format"])
    except (*_FAULTS, RecursionError):
        return 0


def _as_written(data: bytes, *, lazy: bool) -> tuple[list[Record], str, bytes]:
    """For a run that is whole and byte for byte as written: its records, its hashes, and any lines left unparsed."""
    lines, last = data.replace(b"\r\n", b"\n").split(b"\n") if b"\r" in data else data.split(b"\n"), b""
    if lines.pop():
        return [], "", b""
    hashes = []
    for line in lines:
        last = sha256(b"%b{%b" % (last, line[_END + 2 :])).hexdigest()[:32].encode()
        hashes.append(last)
    if hashes != [line[_START:_END] for line in lines]:
        return [], "", b""
    unparsed = b""
    if lazy and b'"type":"seal"' not in data:
        unparsed = b",".join([line for line in lines if line.endswith(_RESULT)])
        lines = [line for line in lines if not line.endswith(_RESULT)]
    try:
        records = json.loads(b"[%b]" % b",".join(lines))
    except (ValueError, RecursionError):
        return [], "", b""
    whole = len(records) == len(lines) and all(type(record) is dict for record in records)
    return (records, b" ".join(hashes).decode(), unparsed) if whole else ([], "", b"")


def _chain(data: bytes) -> tuple[list[Record], str, int]:
    """For any other run: its records, its hashes, and the first line at which the chain breaks, or 0."""
    records: list[Record] = []
    hashes, broken = [""], 0
    lines = data.removeprefix(b"\xef\xbb\xbf").split(b"\n")
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line.decode())
            link = record.pop("hash")
        except (*_FAULTS, RecursionError):
            if number < len(lines) or (records and records[-1].get("type") == "end"):
                broken = broken or number
            continue  # otherwise an unfinished last line: the run was interrupted
        if link != link_of(hashes[-1], canonical(record)):
            broken = broken or number
        records.append(record)
        hashes.append("".join(str(link).split()))
    return records, " ".join(hashes[1:]), broken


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
                symptom=record.get("symptom", ""),
                seconds=record.get("seconds", 0.0),
                skipped=record.get("skipped", 0),
                logs=tuple(record.get("logs", ())),
            )
            for record in records
            if record["type"] == "result" and (seen := record.get("fingerprint", "")) is not None
        ]
    )


class _Unparsed(Sequence[Result]):
    """An old run's results."""

    def __init__(self, run: str, lines: bytes, files: Record, comparable: bool) -> None:
        self._given = (run, lines, files, comparable)

    @cached_property
    def _parsed(self) -> tuple[Result, ...]:
        run, lines, files, comparable = self._given
        try:
            return _results(run, json.loads(b"[%b]" % lines), files, comparable)
        except (*_FAULTS, RecursionError):
            raise GoalloopError(f"{FOLDER}/{run}.jsonl:1: This is not a run that goalloop wrote. Restore it.") from None

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Result]: ...
    def __getitem__(self, index: int | slice) -> Result | Sequence[Result]:
        return self._parsed[index]

    def __iter__(self) -> Iterator[Result]:
        return iter(self._parsed)

    def __len__(self) -> int:
        return self._given[1].count(_RESULT)


def _as_run(name: str, records: list[Record], hashes: str, unparsed: bytes) -> Run:
    header, run = records[0], name[:-6]
    started, by = datetime.fromisoformat(header["started"]).astimezone(UTC), str(header.get("by", ""))
    types = [record["type"] for record in records]
    single = dict(zip(types, records, strict=True))
    files, comparable = single.get("files", {}), header["fingerprint"] == fingerprint.VERSION
    results: Sequence[Result] = _results(run, records, files, comparable) if "result" in single else ()
    index = None
    if unparsed and (results or by):
        results = (*_Unparsed(run, unparsed, files, comparable), *results)
    elif unparsed:
        results = _Unparsed(run, unparsed, files, comparable)
        seen = {*map(bytes.decode, set(_FINGERPRINT.findall(unparsed))), *files.get("settled", {}).values()}
        index = Index(b" ".join(_KEY.findall(unparsed)).decode(), seen, b',"passed":false' in unparsed)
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
        content=Content(commit=header["commit"], differs=header["differs"]),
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
