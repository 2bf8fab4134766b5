"""What the ledger holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from goalloop.model.base import Location, Stop


@dataclass(frozen=True, slots=True, kw_only=True)
class Execution:
    """One command's run, as the runner saw it. The output is bounded and not yet masked."""

    exit: int | None  # None after a time-out
    stdout: str = ""
    stderr: str = ""
    lines: int = 0  # of standard output, counted before any was cut
    cut: bool = False
    fault: str = ""  # an error that the shell itself met, such as a missing program
    seconds: float = 0.0


class Source(StrEnum):
    """How a result was made, which decides its grade."""

    COMMAND = "command"
    ATTACHMENT = "attachment"


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    """One criterion's outcome on one content."""

    run: str
    key: str
    item: str
    source: Source = Source.COMMAND
    passed: bool
    fingerprint: str
    reason: str = ""  # why it failed
    exits: tuple[int | None, ...] = ()
    seconds: float = 0.0
    logs: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Failure:
    """A criterion that failed in a cycle, as it stood then."""

    key: str
    criterion: str
    statement: str
    reason: str
    exits: tuple[int | None, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Cycle:
    """What one cycle did. It is named by `run`; `number` is for display and is not stored."""

    run: str
    started: datetime
    number: int = 0
    stop: Stop
    reason: str  # the stop, in a sentence
    selected: tuple[str, ...] = ()
    rechecked: tuple[str, ...] = ()  # closed items whose stale checks ran again
    deferred: tuple[str, ...] = ()  # closed items that the time budget left stale
    closed: tuple[str, ...] = ()
    refuted: tuple[str, ...] = ()  # typed as done, and not borne out
    regressed: tuple[str, ...] = ()  # once proven, and now failing
    failures: tuple[Failure, ...] = ()
    passed: int = 0  # criteria
    next: tuple[str, ...] = ()
    diagnosis: str = ""  # the path of the file written on same-failure
    items: int = 0  # these three count the whole project when the cycle ended
    claimed_done: int = 0
    proven: int = 0

    @property
    def reopened(self) -> tuple[str, ...]:
        return self.refuted + self.regressed

    @property
    def holds(self) -> bool:
        return self.stop is Stop.CHECKPOINT or (self.stop is Stop.NOTHING_TO_DO and self.items > 0)


@dataclass(frozen=True, slots=True, kw_only=True)
class Content:
    """What a run saw of the project's files, in a few bytes."""

    commit: str = ""
    differs: Mapping[str, str] | None = None  # path -> hash, or "" if deleted; None when too many differ


@dataclass(frozen=True, slots=True, kw_only=True)
class Run:
    """One file of the ledger."""

    id: str
    at: Location
    started: datetime
    kind: str = ""
    parents: Mapping[str, str] = field(default_factory=dict)  # the heads that it saw: id -> last hash
    hashes: tuple[str, ...] = ()
    content: Content = field(default_factory=Content)
    results: tuple[Result, ...] = ()
    cycle: Cycle | None = None
    outputs: Mapping[str, str] = field(default_factory=dict)  # files that its checks created, path -> hash
    moved: tuple[str, ...] = ()  # other files that changed while it ran
    finished: bool = False
    damage: str = ""  # why it cannot be trusted
