"""The completion packet."""

from collections.abc import Mapping
from dataclasses import dataclass

from goalloop.model.base import Location
from goalloop.model.control import Waiver
from goalloop.model.status import CriterionStatus
from goalloop.model.words import count


@dataclass(frozen=True, slots=True)
class Gap:
    """One thing that keeps the goal from being complete."""

    code: str
    at: Location
    message: str
    fix: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Line:
    """One criterion, as the packet shows it."""

    entry: CriterionStatus
    grade: str
    evidence: tuple[str, ...]
    runner: str
    signer: str
    baseline: str
    risk: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Packet:
    decision: str  # complete, complete-with-waivers, not-complete or blocked
    gaps: tuple[Gap, ...]
    lines: tuple[Line, ...]
    waivers: tuple[Waiver, ...]
    facts: Mapping[str, str]  # the commit, the fingerprint and so on, by their names
    is_unsigned: bool  # whether anything in it rests on a name that is taken on trust

    @property
    def complete(self) -> bool:
        return not self.gaps

    @property
    def sentence(self) -> str:
        if self.gaps:
            lead = "Blocked" if self.decision == "blocked" else "Not complete"
            return f"{lead}: {count(len(self.gaps), 'thing is', 'things are')} missing."
        return "Complete, with waivers." if self.decision == "complete-with-waivers" else "Complete."
