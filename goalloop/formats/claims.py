"""Only the claims in a file, for versions of it that are in git and not on disk."""

from goalloop.formats import backlog, bank, plan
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
    return bank.claim_of(json_object(document)) or Claim.TODO


def indexed(document: Document) -> dict[str, str]:
    """The path of each task that the index lists."""
    entries = json_object(document).get("tasks")
    listed = (entry for entry in entries if isinstance(entry, dict)) if isinstance(entries, list) else ()
    return {entry["id"]: bank.record_path(entry) for entry in listed if isinstance(entry.get("id"), str)}
