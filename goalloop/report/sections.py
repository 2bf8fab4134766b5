"""The table of sections that a notebook can show."""

from collections.abc import Callable

from goalloop.model.status import Status
from goalloop.report import cycle_sections, packet_sections, review_sections
from goalloop.report.markup import Section
from goalloop.report.measures import choose

_SECTIONS: dict[str, Callable[[Status], Section]] = {
    "header": review_sections.header,
    "summary": review_sections.summary,
    "decisions": review_sections.decisions,
    "coverage": review_sections.coverage,
    "grades": review_sections.grades,
    "items": review_sections.items,
    "cycle": cycle_sections.cycle,
    "changes": cycle_sections.changes,
    "results": cycle_sections.results,
    "next": cycle_sections.next_work,
    "completion": packet_sections.completion,
    "acceptance": packet_sections.acceptance,
    "gates": packet_sections.gates,
    "waivers": packet_sections.waivers,
    "provenance": packet_sections.provenance,
}


def show(status: Status, section: str) -> Section:
    """One section of a page, to be a cell's value.

    Of the project: header, summary, decisions, coverage, grades, items. Of its latest cycle: cycle, changes,
    results, next.
    """
    return choose("section", section, _SECTIONS)(status)
