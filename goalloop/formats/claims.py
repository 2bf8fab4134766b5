"""Only the claims in a file, for versions of it that are in git and not on disk."""

from goalloop.formats import backlog, bank, plan, values
from goalloop.formats.markdown import Markdown
from goalloop.formats.project import plan_of
from goalloop.formats.structured import json_object
from goalloop.formats.text import Document
from goalloop.model.base import Claim


def in_backlog(document: Document) -> dict[str, Claim]:
    return {item.id: item.claim for item in backlog.read_backlog(Markdown(document), [])}


def in_plan(document: Document) -> dict[str, Claim]:
    return {item.id: item.claim for item in plan.items_of(plan_of(document))}


def in_task(document: Document) -> Claim:
    record = json_object(document)
    claim = values.claim(str(record.get("status"))) or Claim.TODO
    return Claim.DROPPED if claim is Claim.FAILED and record.get("superseded_by") else claim


def indexed(document: Document) -> dict[str, str]:
    """The path of each task that the index lists."""
    entries = json_object(document).get("tasks")
    found = {}
    for entry in entries if isinstance(entries, list) else ():
        if isinstance(entry, dict) and isinstance(task := entry.get("id"), str):
            name = str(entry.get("file") or f"{task}.task.json").replace("\\", "/").removeprefix(f"{bank.TASKS}/")
            found[task] = f"{bank.TASKS}/{name}"
    return found
