"""The work to be done: requirements, items and their criteria."""

from dataclasses import dataclass
from enum import StrEnum

from goalloop.model.base import Claim, Grade, Location


class Expect(StrEnum):
    EXIT = "exit"
    NONZERO = "nonzero"
    NUMBER = "number"
    LINES = "lines"
    TEXT = "text"
    EXACT = "exact"
    MATCH = "match"
    NOTHING = "nothing"


@dataclass(frozen=True, slots=True)
class Expectation:
    """One thing that a command must do. `compare` applies to numbers and to counts of lines."""

    kind: Expect
    value: str = ""
    compare: str = "=="


@dataclass(frozen=True, slots=True)
class Step:
    """A command and what it must do. With no expectation it must exit 0."""

    command: str
    expects: tuple[Expectation, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Criterion:
    """One checkable statement. `id` is for people and may move; records store `key`."""

    id: str
    key: str
    item: str
    text: str
    statement: str  # the text up to "measured by" or "verified by"
    at: Location
    steps: tuple[Step, ...] = ()
    manual: bool = False
    ticked: bool = False
    inputs: tuple[str, ...] = ()
    timeout: float | None = None
    grade: Grade | None = None
    unclear: str = ""  # words that were not understood; such a criterion is never run
    doubt: str = ""  # text that looks like a command, and was not taken as one
    on_request: bool = False  # a task's gate, run only when the task is named or selected

    @property
    def commands(self) -> tuple[str, ...]:
        return tuple(step.command for step in self.steps)


class Home(StrEnum):
    """The kind of file that holds an item's claim."""

    BACKLOG = "backlog"
    BANK = "bank"
    PLAN = "plan"


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    id: str
    title: str
    at: Location
    claim: Claim
    home: Home = Home.BACKLOG
    criteria: tuple[Criterion, ...] = ()
    deliverable: str = ""  # as written
    files: tuple[str, ...] = ()  # the paths and globs that the deliverable names
    depends_on: tuple[str, ...] = ()
    reqs: tuple[str, ...] = ()
    profile: str = ""
    priority: str = ""
    stage: int | None = None
    grade: Grade | None = None
    notes: tuple[str, ...] = ()  # statements that are shown and do not bind


@dataclass(frozen=True, slots=True, kw_only=True)
class Requirement:
    id: str
    title: str
    at: Location
    claim: str = ""  # the lifecycle in the traceability table, or the status of a coverage row
