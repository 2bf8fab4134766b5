"""An agent's stop hook. Whatever goes wrong here, the agent is let go."""

import shlex
import shutil
import sys
import time
from pathlib import Path

from goalloop.actions import checks
from goalloop.actions.cycle_files import refresh_prompt
from goalloop.actions.load import Survey, failure_excerpts, survey
from goalloop.actions.recording import recording
from goalloop.actions.writing import Edits, locked
from goalloop.formats import agent_settings, progress
from goalloop.formats.text import inside, write_atomic
from goalloop.model.records import Event
from goalloop.rules import agents, cycles

SETTINGS = ".claude/settings.json"
MARGIN = 15  # for starting, for reading the project and for writing the answer

_RELEASED = ".goalloop/tmp/released"


def install(folder: Path, seconds: int) -> bool:
    """Whether the settings changed."""
    program = "goalloop" if shutil.which("goalloop") else f"{shlex.quote(sys.executable)} -m goalloop"
    # An older goalloop, or a broken one, might exit 2, and that would block.
    command = f"{program} hook stop --timeout {seconds} || true"
    with locked(folder):
        edits = Edits(folder)
        document = edits.open(SETTINGS, "{}\n")
        edits.put(changed := agent_settings.with_stop_hook(document, command, seconds))
        edits.apply()
        return changed != document


def stop(folder: Path, session: str, seconds: float) -> str:
    """Why the agent may not stop yet, or ""."""
    deadline = time.monotonic() + max(seconds - MARGIN, seconds / 2)
    with locked(folder, wait=False):
        before = survey(folder)
        selected = cycles.selection(before.status)
        if before.status.control.red or _has_finished_package(before, session):
            return ""
        watched = agents.watched(before.status, selected)
        if unrun := [
            one.criterion for one in watched if one.due and not (one.fresh and one.result and not one.result.passed)
        ]:
            with recording(before, "hook", unrun) as writer:
                checks.Checks(before, writer, 1, lambda tick: None, deadline).run(unrun)
            before = survey(folder)
        status = before.status
        streak = agents.streak(status, session)
        outcome, signature = agents.decide(status, selected, streak)
        if outcome == "blocked" or (streak and streak[-1].outcome == "blocked"):
            with recording(before, "hook") as writer:
                writer.note(
                    Event(name="hook", subject=session, outcome=outcome, fingerprint=signature, details=selected)
                )
        refresh_prompt(status)
        excerpts = failure_excerpts(status, [status.by_id[name] for name in selected])
        return progress.objection(selected, agents.unmet(status, selected), excerpts) if outcome == "blocked" else ""


def _has_finished_package(now: Survey, session: str) -> bool:
    """A checkpoint selects the next package, which is not this session's to start."""
    last = now.status.cycles[-1] if now.status.cycles else None
    if not (
        last
        and last.holds
        and last.fingerprint == now.tree.whole
        and set(cycles.selection(now.status)) <= set(last.next)
    ):
        return False
    mark = inside(now.status.project.folder, _RELEASED)
    run, _, holder = mark.read_text("utf-8", "replace").partition(" ") if mark.is_file() else ("", "", "")
    if run != last.run:
        write_atomic(mark, f"{last.run} {session}".encode(errors="replace"), durable=False)
    return run != last.run or holder == session
