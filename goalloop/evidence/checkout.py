"""A commit in a temporary folder. The work tree and its repository are only read."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from goalloop.evidence import git
from goalloop.model.base import GoalloopError


@contextmanager
def checkout(folder: Path, ref: str) -> Iterator[tuple[Path, Path]]:
    """The top of the work tree that holds `folder`, and the top of a fresh clone of it at `ref`."""
    top, commit = git.top(folder), git.commit(folder, ref)
    if top is None:
        raise GoalloopError(f"{folder} is not in a git repository. Run `git init` and commit the work first.")
    if not commit:
        raise GoalloopError(f"git knows no commit `{ref}` here. Name a commit, a branch or a tag; fetch it if need be.")
    with tempfile.TemporaryDirectory(prefix="goalloop-checkout-", ignore_cleanup_errors=True) as name:
        copy = Path(name).resolve() / top.name
        cloned = git.ask(top, "clone", "--quiet", "--no-checkout", "--shared", "--", str(top), str(copy))
        if (
            cloned is None
            or git.ask(copy, "-c", "core.hooksPath=/dev/null", "checkout", "-q", "--detach", commit) is None
        ):
            raise GoalloopError(f"git could not check out {commit[:12]} in a temporary folder. Check the disk space.")
        yield top, copy


def variables(top: Path, copy: Path, root: Path) -> dict[str, str]:
    """What makes commands in the clone find its code, and not the work tree's that an editable install points at."""

    def moved(entry: str) -> str:
        path = Path(entry)
        twin = copy / path.relative_to(top) if path.is_absolute() and path.is_relative_to(top) else path
        return str(twin) if entry and twin.exists() else entry

    here = copy / root.relative_to(top)
    given = [moved(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
    own = [str(path) for path in (here / "src", here) if path.is_dir()]
    return {
        "PYTHONPATH": os.pathsep.join([*given, *own]),
        "PATH": os.pathsep.join(map(moved, os.environ.get("PATH", os.defpath).split(os.pathsep))),
    }
