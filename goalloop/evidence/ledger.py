"""The ledger: one hash-chained file of JSON lines per run, written by one process and never changed."""

import hashlib
import heapq
import json
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self, TypeVar

from goalloop.evidence import fingerprint
from goalloop.evidence.secrets import mask
from goalloop.model.base import FORMAT, GoalloopError, Location, Stop
from goalloop.model.records import Act, Content, Cycle, Event, Failure, Result, Run, Source, Statement

T = TypeVar("T")

FOLDER = "evidence/ledger"
MAX_BYTES = 256 * 1024 * 1024

RUN_ID = re.compile(r"\d{8}T\d{6}Z-[0-9a-f]{8}")
_BODY = len(b'{"hash":"",') + 32
_MISNAMED = "it was renamed or copied"


def new_run_id() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{os.urandom(4).hex()}"


def canonical(record: object) -> bytes:
    return json.dumps(record, sort_keys=True, separators=(",", ":")).encode()


def _link(previous: str, body: bytes) -> str:
    return hashlib.sha256(previous.encode() + body).hexdigest()[:32]


def heads(runs: Sequence[Run]) -> dict[str, str]:
    """The runs that no other has seen, each with its last hash."""
    seen = {parent for run in runs if not run.damage for parent in run.parents}
    # Damage is not vouched for, or restoring the file or deleting the stray would itself be an error, for good.
    real = (run for run in runs if RUN_ID.fullmatch(run.id) and run.damage != _MISNAMED)
    return {run.id: "" if run.damage else run.hashes[-1] for run in real if run.id not in seen}


class Writer:
    """Appends each record whole and at once, so that a run which is killed keeps its finished results."""

    def __init__(
        self, folder: Path, run: str, kind: str, content: Content, earlier: Sequence[Run], **header: object
    ) -> None:
        self.id = run
        self.path = folder / f"{run}.jsonl"
        self._last = ""
        self._header = {
            "format": FORMAT,
            "fingerprint": fingerprint.VERSION,
            "id": run,
            "kind": kind,
            "started": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "parents": heads(earlier),
            **asdict(content),
            **{name: value for name, value in header.items() if value},
        }

    def __enter__(self) -> Self:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._stream = self.path.open("xb", buffering=0)
        except OSError as problem:
            raise self._cannot_write(problem) from None
        self.append("run", self._header)
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        with self._stream:
            if failure is None:
                self.append("end", {})
                os.fsync(self._stream.fileno())

    def append(self, kind: str, record: Mapping[str, object]) -> None:
        body = canonical({**record, "type": kind})
        link = _link(self._last, body)
        line = b'{"hash":"%b",%b\n' % (link.encode(), body[1:])
        try:
            while line:
                line = line[self._stream.write(line) :]
        except OSError as problem:
            self._stream.close()
            raise self._cannot_write(problem) from None
        self._last = link

    @property
    def broken(self) -> bool:
        return self._stream.closed

    def _cannot_write(self, problem: OSError) -> GoalloopError:
        return GoalloopError(f"Cannot write {self.path}: {problem.strerror}. Mend that and try again.")

    def result(self, result: Result, **more: object) -> None:
        record = {name: getattr(result, name) for name in Result.__slots__ if name not in ("run", "skipped")}
        record["skipped"] = result.skipped or ""
        self.append("result", {name: value for name, value in (record | more).items() if value not in ("", ())})

    def note(self, record: Statement | Event) -> None:
        fields = {name: value for name, value in asdict(record).items() if value not in ("", ())}
        self.append(type(record).__name__.lower(), {k: v for k, v in fields.items() if k not in ("run", "by")})

    def seal(self, sign: Callable[[str], str]) -> None:
        """Signs the chain so far. That ties the signature to this run, its ancestry and every record in it."""
        self.append("seal", {"signature": sign(self._last)})

    def cycle(self, cycle: Cycle) -> None:
        failures = tuple(replace(failure, statement=mask(failure.statement)) for failure in cycle.failures)
        record = asdict(replace(cycle, failures=failures, reason=mask(cycle.reason)))
        self.append("cycle", {k: v for k, v in record.items() if k not in ("run", "started", "number")})


def read(folder: Path) -> tuple[Run, ...]:
    """Every run, ancestors first, with its chain checked."""
    paths = sorted(folder.glob("*.jsonl"))
    runs = {run.id: run for path in paths if (run := _read_run(path))}
    for run in list(runs.values()):
        for parent, link in run.parents.items():
            if parent in runs and not runs[parent].damage and link and link not in runs[parent].hashes:
                runs[parent] = replace(runs[parent], damage=f"it is no longer what the later run {run.id} saw")
    return tuple(_ancestors_first(runs))


def numbered(runs: Sequence[Run], typed_cycles: int) -> tuple[Run, ...]:
    """Cycles are numbered on from those that were typed by hand."""
    ordered = list(runs)
    for index, run in enumerate(ordered):
        if run.cycle and not run.damage:
            typed_cycles += 1
            ordered[index] = replace(run, cycle=replace(run.cycle, number=typed_cycles))
    return tuple(ordered)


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


def _read_run(path: Path) -> Run | None:
    at = Location(f"{FOLDER}/{path.name}")
    blank = Run(id=path.stem, at=at, started=datetime.min.replace(tzinfo=UTC))
    try:
        if path.is_symlink() or not path.is_file() or path.stat().st_size > MAX_BYTES:
            return replace(blank, damage="it is a link, a folder or too large")
        data = path.read_bytes()
    except OSError as problem:
        return replace(blank, damage=f"it cannot be read ({problem.strerror})")
    records, hashes, broken = _chain(data)
    if not records and not broken:
        return None  # killed before it wrote anything
    if (version := _format(data)) > FORMAT:
        raise GoalloopError(f"{at}: This run has format {version}, and this goalloop reads up to {FORMAT}. Upgrade it.")
    try:
        run = _as_run(blank, records, hashes)
    except (KeyError, TypeError, ValueError, IndexError, AttributeError, OverflowError):
        return replace(blank, hashes=hashes, damage="it is not a run that goalloop wrote")
    if records[0].get("id") != path.stem:
        return replace(run, damage=_MISNAMED)
    return replace(run, at=Location(at.path, broken), damage="it was edited after it was written") if broken else run


def _format(data: bytes) -> int:
    """Read apart from the chain, which a newer format may build in another way."""
    try:
        return int(json.loads(data.partition(b"\n")[0])["format"])
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        return 0


def _chain(data: bytes) -> tuple[list[dict[str, Any]], tuple[str, ...], int]:
    """The records, their hashes, and the first line at which the chain breaks, or 0."""
    records: list[dict[str, Any]] = []
    hashes = [""]
    broken = 0
    lines = data.removeprefix(b"\xef\xbb\xbf").split(b"\n")
    for number, raw in enumerate(lines, 1):
        if not (line := raw.strip()):
            continue
        try:
            record = json.loads(line.decode())
            link = record.pop("hash")
        except (ValueError, KeyError, AttributeError, TypeError, RecursionError):
            if number < len(lines) or (records and records[-1].get("type") == "end"):
                broken = broken or number
            continue  # otherwise an unfinished last line: the run was interrupted
        # Hashing the line as it stands is quick; only a line that was reformatted needs writing out again.
        if link != _link(hashes[-1], b"{" + line[_BODY:]) and link != _link(hashes[-1], canonical(record)):
            broken = broken or number
        records.append(record)
        hashes.append(str(link))
    return records, tuple(hashes[1:]), broken


def _as_run(blank: Run, records: list[dict[str, Any]], hashes: tuple[str, ...]) -> Run:
    header = records[0]
    started = datetime.fromisoformat(header["started"]).astimezone(UTC)
    single = {record["type"]: record for record in records}
    settled = single.get("files", {})
    # A pass says nothing of any content if that content changed under it, or was measured another way.
    unsettled = set(settled.get("unsettled", ()))
    renamed = settled.get("settled", {})
    comparable = header["fingerprint"] == fingerprint.VERSION

    def fingerprint_of(record: dict[str, Any]) -> str:
        found = str(record.get("fingerprint", ""))
        return "" if not comparable or (record["passed"] and found in unsettled) else str(renamed.get(found, found))

    results = [
        Result(
            run=blank.id,
            key=str(record["key"]),
            item=str(record["item"]),
            source=Source(record["source"]),
            passed=record["passed"] is True,
            fingerprint=fingerprint_of(record),
            reason=record.get("reason", ""),
            exits=tuple(record.get("exits", ())),
            seconds=record.get("seconds", 0.0),
            skipped=int(record.get("skipped", 0)),
            logs=tuple(record.get("logs", ())),
        )
        for record in records
        if record["type"] == "result"
    ]
    by = str(header.get("by", ""))
    types = [record["type"] for record in records]
    # A signature covers only what precedes it, so it counts only where nothing but the end follows.
    sealed = types.index("seal") if "seal" in types and set(types[types.index("seal") + 1 :]) <= {"end"} else 0
    return replace(
        blank,
        by=by,
        signature=str(records[sealed].get("signature", "")) if sealed else "",
        signed=hashes[sealed - 1] if sealed else "",
        statements=tuple(
            _made(Statement, record, run=blank.id, by=by, act=Act(record["act"]))
            for record in records
            if record["type"] == "statement"
        ),
        events=tuple(_made(Event, r, run=blank.id) for r in records if r["type"] == "event"),
        terms=dict(single.get("terms", {}).get("terms", {})),
        unapproved=dict(header.get("unapproved", {})),
        started=started,
        kind=str(header["kind"]),
        parents={name: str(link) for name, link in header["parents"].items()},
        hashes=hashes,
        content=Content(commit=header["commit"], differs=header["differs"]),
        results=tuple(results),
        cycle=_as_cycle(blank.id, started, single["cycle"]) if "cycle" in single else None,
        outputs=dict(settled.get("outputs", {})),
        moved=tuple(settled.get("moved", ())),
        finished="end" in single,
    )


def _as_cycle(run: str, started: datetime, record: dict[str, Any]) -> Cycle:
    failures = tuple(_made(Failure, failure) for failure in record["failures"])
    return _made(Cycle, record, run=run, started=started, stop=Stop(record["stop"]), failures=failures)


def _made(kind: type[T], record: Mapping[str, Any], **given: object) -> T:
    """A later version may add fields, which are left out here."""
    known = (name for name in getattr(kind, "__slots__", ()) if name in record)
    return kind(
        **{name: tuple(record[name]) if isinstance(record[name], list) else record[name] for name in known} | given
    )


def is_concluded(folder: Path, name: str) -> bool:
    """Whether a run got as far as its conclusion, which is what its edits to the project's files follow from."""
    run = _read_run(folder / f"{name}.jsonl") if RUN_ID.fullmatch(name) else None
    return bool(run and not run.damage and (run.finished or run.cycle))
