"""The command line: parse, call, print, exit. 0 means it holds, 1 that it does not, 2 that goalloop cannot judge."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from itertools import pairwise
from pathlib import Path

import click

from goalloop.cli import output
from goalloop.model.base import GoalloopError
from goalloop.model.words import clip

# Each module's commands. A module is imported when one of them is used, since start-up is most of a `status`.
_MODULES = {
    "start": ("demo", "new", "update"),
    "loop": ("status", "check", "report"),
    "lab": ("lab",),
    "work": ("verify", "attach", "cycle"),
    "plans": ("plan",),
    "bank": ("task",),
    "people": ("freeze", "enrol", "approve", "review", "sign", "waive"),
    "finish": ("question", "replay", "packet"),
    "agents": ("run", "hook"),
    "deliver": ("deliver",),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in _MODULES.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = next((module for module, names in _MODULES.items() if cmd_name in names), None)
        return getattr(import_module(f"goalloop.cli.{module}"), cmd_name) if module else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option("-C", "folder", metavar="DIR", default=".", type=Path, help="Work on the project in DIR.")
@click.version_option(package_name="goalloop", message="goalloop %(version)s")
@click.pass_context
def goalloop(context: click.Context, folder: Path) -> None:
    """Done is computed, never claimed.

    Start with `goalloop demo DIR` or `goalloop new DIR --objective TEXT`.
    """
    context.obj = folder


def run(arguments: Sequence[str]) -> int:
    try:
        code = int(goalloop.main(list(arguments), prog_name="goalloop", standalone_mode=False) or 0)
        sys.stdout.flush()
        return code
    except click.exceptions.NoArgsIsHelpError as problem:
        click.echo(problem.format_message())
        return 2
    except click.UsageError as problem:
        message = f"{problem.format_message()} See `{problem.ctx.command_path if problem.ctx else 'goalloop'} --help`."
    except GoalloopError as problem:
        message = str(problem)
    except BrokenPipeError:
        return 1
    except OSError as problem:
        # A full disk or a missing right can stop any step, in a library or in printing too.
        place = f"Cannot use {name}: " if (name := problem.filename2 or problem.filename) else "The system refused: "
        message = f"{place}{clip(problem.strerror or str(problem), 300)}. Mend that and try again."
    except click.Abort:
        output.warn("Interrupted. Results that were finished are in the ledger.")
        return 130
    with suppress(OSError):
        if "--json" in arguments:
            output.emit({"error": message})
    with suppress(OSError):
        output.warn("goalloop: " + " ".join(message.split()))
    # To an agent, a hook's exit 2 means that it may not stop.
    return 0 if ("hook", "stop") in pairwise(arguments) else 2


def main() -> None:
    # Being told to stop is handled as Ctrl-C is, so that a run is left in good order.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # ignored, as a parent may leave it, every child would exit 0
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # it was closed, and the next file opened would take its place
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: PTH123, SIM115
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="replace")
    # A large project is many small objects that all stay alive, so looking for garbage among them only costs time.
    gc.set_threshold(5_000_000)
    code = run(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # Python would try again at exit, and change the exit status
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    gc.freeze()  # spares the collection at exit
    sys.exit(code)
