"""Commands that only read the project: status, check and report."""

from pathlib import Path

import click

from goalloop.actions.load import survey
from goalloop.cli import options, output, payloads
from goalloop.cli.output import Word, say
from goalloop.model.base import Claim, Severity
from goalloop.model.status import ItemStatus, Status
from goalloop.model.words import clip, count

MOST_ROWS = 25


@click.command()
@options.everything
@options.as_json
def status(everything: bool, as_json: bool) -> int:
    """Show what is claimed beside what is proven, and what to do next."""
    found = survey(options.project()).status
    if as_json:
        output.emit(payloads.status(found))
        return 0
    if found.project.goal.objective:
        say("Goal: ", clip(found.project.goal.objective, 110))
    say(found.summary)
    if not any(run.results for run in found.runs):
        say("No check has been run: only the records were read.")
    _print_items(found, None if everything else MOST_ROWS)
    if found.decisions:
        say("\nNeeds a decision:")
        for decision in found.decisions[: None if everything else 5]:
            say(f"  {decision.title} ({decision.at})")
    if found.findings:
        say(f"\n`goalloop check` lists {output.tally(found.findings)}.")
    say("\nNext: ", found.next_action)
    return 0


def _print_items(found: Status, most: int | None) -> None:
    def urgency(entry: ItemStatus) -> int:
        order = (entry.disproved, entry.item.claim is Claim.ACTIVE, entry.ready, not entry.verdict.closes, True)
        return order.index(True)

    entries = [*found.items, *([found.whole] if found.whole.criteria else [])]
    kept = {entry.item.id for entry in sorted(entries, key=urgency)[:most]}
    rows = [
        (
            entry.item.id,
            "-" if entry is found.whole else entry.item.claim.value,
            Word(entry.verdict),
            "-" if entry.grade is None else entry.grade.name,
            clip(entry.item.title, 60),
        )
        for entry in entries
        if entry.item.id in kept
    ]
    if rows:
        say()
        output.columns([("item", "claim", "verdict", "grade", "title"), *rows])
    if len(rows) < len(entries):
        say(f"… and {count(len(entries) - len(rows), 'more item')}; --all lists them.")


@click.command()
@click.option("--strict", is_flag=True, help="Also fail on work that is done but stale.")
@options.everything
@options.as_json
def check(strict: bool, everything: bool, as_json: bool) -> int:
    """List every fault in the files, and every claim that the evidence does not bear out."""
    found = survey(options.project(), strict=strict).status
    if as_json:
        output.emit(payloads.status(found))
    else:
        output.findings(found.findings, None if everything else 5)
        say("\n" * bool(found.findings), found.summary, f" Found {output.tally(found.findings)}.")
    return int(any(finding.severity is Severity.ERROR for finding in found.findings))


@click.command()
@click.argument("name", default="review")
@click.option("--out", type=Path, metavar="DIR", help="Where to write NAME.ipynb and NAME.html (default: reports/).")
@click.option("-p", "parameters", nargs=2, multiple=True, metavar="KEY VALUE", help="A parameter of the notebook.")
@options.packaged
def report(name: str, out: Path | None, parameters: tuple[tuple[str, str], ...], packaged: bool) -> int:
    """Run a notebook (default: review) and write it as one HTML page."""
    from goalloop.report import execute

    say(output.shown(execute.report(options.project(), name, out=out, parameters=dict(parameters), packaged=packaged)))
    return 0
