"""`packet`: decides whether the goal is complete, and writes completion-packet.md."""

from pathlib import Path

from goalloop.actions.load import survey
from goalloop.actions.recording import write_requests
from goalloop.actions.writing import Edits, locked
from goalloop.formats import packet as page
from goalloop.formats.text import Document, read, write_atomic
from goalloop.model.packet import Packet
from goalloop.model.status import Status
from goalloop.rules.packet import packet as decide

NAME, BLANK = "completion-packet.md", "# Completion Packet\n"


def packet(folder: Path, out: Path | None = None) -> tuple[Status, Packet, Path]:
    """With `out`, it writes there and nothing in the project."""
    if out is not None:
        status = survey(folder, thorough=True).status
        found, path = decide(status), out / NAME
        document = read(out, NAME) if path.exists() else Document.of(NAME, BLANK)
        write_atomic(path, page.with_packet(document, status, found).encode())
        return status, found, path
    with locked(folder):
        before, edits = survey(folder, thorough=True), Edits(folder)
        found, name = decide(before.status), before.status.project.file(NAME)
        write_requests(before, edits)
        edits.put(page.with_packet(edits.open(name, BLANK), before.status, found))
        edits.apply()
        return before.status, found, folder / name
