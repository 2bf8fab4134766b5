"""The loop's controls: what is frozen, the hard gates, the stages, and the papers that answer them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from goalloop.model.base import Claim, Grade, Location, Row
from goalloop.model.records import Run, Statement

ROLES = ("Product/PM", "Architecture/Ops", "Verifier/Method")
VULNERABILITIES, QUESTIONS = 5, 10  # from each role
CONDITIONS = ("Gates that must pass", "Where the executor judges itself")
INTEGRATION = ("Accepted fixes", "Rejected findings", "Parked questions", "New Red decisions", "Updated checks")


@dataclass(frozen=True, slots=True, kw_only=True)
class Section:
    """What is filled in under one heading. Comments and empty rows are not."""

    at: Location
    title: str = ""
    text: str = ""
    rows: tuple[Row, ...] = ()
    fields: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class DecisionRecord:
    at: Location
    about: str  # its title and its `Covers` line
    text: str
    missing: tuple[str, ...]  # of decision, alternatives and exit cost


@dataclass(frozen=True, slots=True, kw_only=True)
class Questioning:
    """One three-questioner review."""

    at: Location
    covers: tuple[str, ...]  # ids, `stage:N` and `cycle:N`
    simulated: bool
    reviewers: tuple[str, ...]
    lacks: tuple[str, ...]
    critical: Mapping[str, bool]  # each critical finding, and whether it is handled
    questions: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Stage:
    number: int
    objective: str
    grade: Grade
    claim: Claim
    at: Location


@dataclass(frozen=True, slots=True, kw_only=True)
class Papers:
    sections: Mapping[str, Section] = field(default_factory=dict)  # by the heading's name
    topics: tuple[Row, ...] = ()
    rounds: tuple[Row, ...] = ()
    stages: tuple[Stage, ...] = ()
    architecture: tuple[Section, ...] = ()
    records: tuple[DecisionRecord, ...] = ()
    reviews: tuple[Questioning, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    """Something frozen that the files now say otherwise. It is not active until it is approved."""

    term: str
    words: str
    at: Location
    subject: str = ""

    @property
    def is_protected(self) -> bool:
        return self.term.startswith(("file:", "keep:", "disputed:"))


class Opening(StrEnum):
    PASSED = "passed"
    BLOCKED = "blocked"
    WAIVED = "waived"
    NOT_APPLICABLE = "not-applicable"


@dataclass(frozen=True, slots=True, kw_only=True)
class GateStatus:
    name: str
    state: Opening
    lacks: tuple[str, ...] = ()  # what would open it
    why: str = ""  # it does not apply, or who opened it
    stage: int | None = None  # the stage that it keeps from ending
    due: bool = True  # whether that stage has come
    signature: Grade | None = None  # the statement that it takes, if any
    needs_person: bool = False  # whether that is all that it lacks
    basis: str = ""  # the fingerprint of what such a statement covers
    waivable: bool = True
    unsigned: bool = False

    @property
    def state_now(self) -> Opening:
        return self.state if self.due or self.state is not Opening.BLOCKED else Opening.NOT_APPLICABLE

    @property
    def reason(self) -> str:
        return "; ".join(self.lacks) if self.state is Opening.BLOCKED else self.why

    @property
    def reason_now(self) -> str:
        return self.reason if self.state_now is self.state else f"it is not due until stage {self.stage}"


@dataclass(frozen=True, slots=True, kw_only=True)
class StageStatus:
    stage: Stage
    ended: bool  # as the ledger has it
    needs: Grade
    lacks: tuple[str, ...] = ()  # of the current stage and the last
    needs_person: bool = False
    basis: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Waiver:
    statement: Statement
    about: str
    holds: bool
    unsigned: bool

    @property
    def state(self) -> str:
        return "lapsed or void" if not self.holds else "unsigned" if self.unsigned else "signed"


@dataclass(frozen=True, slots=True, kw_only=True)
class Control:
    freeze: Run | None = None  # the first
    changes: tuple[Change, ...] = ()
    signed: bool = False  # whether signers are in force
    lost: Mapping[str, str] = field(default_factory=dict)  # runs that git knows and the ledger lacks, with how
    approvals: tuple[Run, ...] = ()
    acknowledged: Mapping[str, Run] = field(default_factory=dict)  # edited or missing runs, with the approval
    waivers: tuple[Waiver, ...] = ()
    red: tuple[str, ...] = ()  # the open Red decisions
    gates: tuple[GateStatus, ...] = ()
    stages: tuple[StageStatus, ...] = ()
    replay: tuple[str, ...] = ()  # what failed in the latest replay
    fingerprint: str = ""  # of the whole project, after an audit

    @property
    def stage(self) -> StageStatus | None:
        """The current one."""
        return next((entry for entry in self.stages if not entry.ended), None)

    def gate(self, name: str) -> GateStatus:
        return next(gate for gate in self.gates if gate.name == name)
