"""What the ledger cannot tell of itself: runs that git has seen and it lacks, and secrets among the evidence."""

from pathlib import Path

from goalloop.evidence import files, git, ledger, logs, secrets
from goalloop.model.base import GoalloopError

MAX_SCANNED = 4 * 1024 * 1024


def lost_runs(folder: Path, base: str) -> dict[str, str]:
    """The runs of commit `base` that are gone or changed."""
    commit = git.commit(folder, base)
    if not commit:
        raise GoalloopError(
            f"git knows no commit `{base}` here. Name a commit, a branch or a tag; fetch it if need be."
        )
    lost = {}
    for path, (_, blob) in (git.blobs(folder, commit, ledger.FOLDER) or {}).items():
        now = (files.digest(str(folder / path)) or "").removesuffix("x")
        if path.endswith(".jsonl") and now != blob[:16] and not _has_grown(folder, path, blob):
            lost[Path(path).stem] = f"{base} has it, and here it is {'changed' if now else 'gone'}"
    return lost


def _has_grown(folder: Path, path: str, blob: str) -> bool:
    """A run may have been committed while it was still going, or with other line ends."""
    then = (git.ask(folder, "cat-file", "blob", blob) or "\0").replace("\r\n", "\n")
    return (folder / path).is_file() and (folder / path).read_text("utf-8", "replace").startswith(then)


def ever_lost(folder: Path) -> dict[str, str]:
    """Also the runs that any earlier commit deleted."""
    if not git.commit(folder):
        return {}
    deleted = git.ask(
        folder,
        "log",
        "-m",
        "--relative",
        "--no-renames",
        "--diff-filter=D",
        "--name-only",
        "--format=",
        "-z",
        "--",
        ledger.FOLDER,
    )
    gone = (Path(path.strip()) for path in (deleted or "").split("\0") if path.endswith(".jsonl"))
    return {path.stem: "an earlier commit deleted it" for path in gone if not (folder / path).exists()} | lost_runs(
        folder, "HEAD"
    )


def leaks(folder: Path, *, thorough: bool) -> list[str]:
    """The evidence files that hold a secret. goalloop masks its own logs, so they are read only when `thorough`."""
    found = []
    for home in ("evidence", ".tasks"):
        for name in files.walk(folder / home, ignore=False) if not (folder / home).is_symlink() else ():
            path = f"{home}/{name}"
            ours = path.startswith((f"{logs.FOLDER}/", f"{ledger.FOLDER}/")) and ledger.RUN_ID.match(
                name.rpartition("/")[2]
            )
            if (thorough or not ours) and _holds_secret(folder / path):
                found.append(path)
    return sorted(found)


def _holds_secret(path: Path) -> bool:
    try:
        if path.is_symlink() or not path.is_file():
            return False
        with path.open("rb") as stream:
            data = stream.read(MAX_SCANNED)
    except OSError:
        return False
    wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    return (wide or b"\0" not in data[:8000]) and secrets.has_secret(
        data.decode("utf-16" if wide else "utf-8", "replace")
    )
