"""Commands that make a project: new and demo."""

import contextlib
import io
import shlex
from pathlib import Path

import click

from goalloop.cli import options, output, work
from goalloop.cli.output import say
from goalloop.model.project import PROFILES
from goalloop.model.status import Status
from goalloop.model.words import count, some


@click.command()
@click.argument("folder", metavar="DIR", type=Path)
@click.option("--objective", required=True, metavar="TEXT", help="The outcome, in a sentence.")
@click.option("--profile", multiple=True, metavar="P", help=f"{', '.join(PROFILES)}; two as A+B; or auto (default).")
@click.option("--scale", type=int, metavar="N", help="From 0, one sitting, to 4, a programme (default: 1).")
@click.option("--kind", default="", metavar="K", help="full-stack, ecommerce or ai: adds stages and their topics.")
@click.option("--source", type=Path, metavar="FILE", help="A brief, whose list items become backlog rows.")
def new(
    folder: Path, objective: str, profile: tuple[str, ...], scale: int | None, kind: str, source: Path | None
) -> int:
    """Scaffold a goal loop in DIR, overwriting nothing."""
    from goalloop.actions import scaffold
    from goalloop.actions.load import load

    made = scaffold.new(
        options.base() / folder,
        objective=objective,
        profile="+".join(profile) or "auto",
        scale=scale,
        kind=kind,
        source=source and options.given_file(source),
    )
    how = f"profile {made.profile}{' (inferred)' * made.inferred}, scale {made.scale}"
    say(f"Wrote {count(len(made.written), 'file')} in {output.shown(made.folder)}: {how}.")
    if made.items:
        say(f"Took {count(made.items, 'backlog row')} from {source}.")
    if made.adopted:
        say(f"Adopted as the authority: {some(made.adopted)}.")
    if made.kept:
        say(f"Kept what was there: {some(made.kept)}.")
    for note in made.notes:
        say(note)
    move = f"`cd {shlex.quote(output.shown(made.folder))}`. " * (made.folder != Path.cwd())
    say("Next: ", move, load(made.folder).next_action)
    return 0


@click.command()
@click.argument("folder", metavar="DIR", type=Path)
def demo(folder: Path) -> int:
    """Build an example project in DIR, run real cycles on it and write its reports."""
    from goalloop.actions.demo import play
    from goalloop.report.execute import report

    folder = (options.base() / folder).resolve()
    pages = []

    def cycle() -> Status:
        with contextlib.redirect_stderr(io.StringIO()):  # the story says what the checks found
            after, record, page = work.cycle_with_report(folder)
        say(f"   Cycle {record.number}: ", output.Word(record.stop), f". {record.reason}")
        pages.append(page)
        return after

    play(folder, cycle, say, review=lambda out: pages.append(report(folder, out=folder / out)))
    say("\nOpen any of these:")
    for page in filter(None, pages):
        say("  ", output.shown(page))
    return 0
