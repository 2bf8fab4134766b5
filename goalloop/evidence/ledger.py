"""The ledger: one hash-chained file of JSON lines per run, written by one process and never changed."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from goalloop.evidence import fingerprint
from goalloop.evidence.secrets import mask
from goalloop.model.base import FORMAT, GoalloopError
from goalloop.model.records import Content, Cycle, Event, Result, Run, Statement

FOLDER = "evidence/ledger"

RUN_ID = re.compile(r"\d{8}T\d{6}Z-[0-9a-f]{8}")
MISNAMED = "it was renamed or copied"


def new_run_id() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{os.urandom(4).hex()}"


def canonical(record: object) -> bytes:
    return json.dumps(record, sort_keys=True, separators=(",", ":")).encode()


def link_of(previous: str, body: bytes) -> str:
    return hashlib.sha256(previous.encode(errors="replace") + body).hexdigest()[:32]


def heads(runs: Sequence[Run]) -> dict[str, str]:
    """The runs that no other has seen, each with its last hash."""
    seen = {parent for run in runs if not run.damage for parent in run.parents}
    # Damage is not vouched for, or restoring the file or deleting the stray would itself be an error, for good.
    real = (run for run in runs if RUN_ID.fullmatch(run.id) and run.damage != MISNAMED)
    return {run.id: "" if run.damage else run.hashes[-32:] for run in real if run.id not in seen}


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
        link = link_of(self._last, body)
        line = b'{"hash":"%b",%b\n' % (link.encode(), body[1:])
        try:
            while line:
                line = line[self._stream.write(line) :]
        except OSError as problem:
            self._stream.close()
            if not self._last:  # without its header it is no run
                self.path.unlink()
            raise self._cannot_write(problem) from None
        self._last = link

    @property
    def broken(self) -> bool:
        return self._stream.closed

    def _cannot_write(self, problem: OSError) -> GoalloopError:
        return GoalloopError(f"Cannot write {self.path}: {problem.strerror}. Mend that and try again.")

    def result(self, result: Result, **more: object) -> None:
        record = {name: getattr(result, name) for name in Result.__dataclass_fields__ if name not in ("run", "skipped")}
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
