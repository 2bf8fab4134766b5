"""The two ways in: a report, which only reads, and a cycle. Each leaves an executed notebook and its page."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from goalloop.actions.bundled import notebooks_folder
from goalloop.formats.text import inside
from goalloop.model.base import GoalloopError
from goalloop.report.files import Destination

CELL_SECONDS = 600
"""The longest that one cell of a report may take. A cycle has no such limit, since each check has its own."""


def report(
    folder: Path,
    name: str = "review",
    *,
    out: Path | None = None,
    parameters: Mapping[str, object] | None = None,
    packaged: bool = False,
) -> Path:
    """Run the notebook `name`, write NAME.ipynb and NAME.html to `out` or reports/, and return the page."""
    if name.lower() == "cycle":
        raise GoalloopError("A report only reads, and the cycle notebook runs checks. Use `goalloop cycle`.")
    known = _notebooks(folder, packaged)
    if name not in known:
        names = ", ".join(sorted(other for other in known if other.lower() != "cycle"))
        raise GoalloopError(f"There is no report named {name!r}. Choose from: {names}.")
    given = dict(parameters or {})
    if "project" in given:  # the kernel works in another folder than the caller
        given["project"] = Path(str(given["project"])).resolve()
    destination = Destination(inside(folder, "reports") if out is None else out, name)
    return _publish(folder, known[name], given, destination, title=name, timeout=CELL_SECONDS)


def run_cycle(
    folder: Path, *, run_id: str, items: Sequence[str], jobs: int, budget: float | None, packaged: bool = False
) -> Path:
    """Run a cycle through its notebook, and return its page. The outcome is in the ledger, under `run_id`."""
    parameters = {"items": list(items), "jobs": jobs, "budget": budget, "run_id": run_id}
    destination = Destination(inside(folder, "reports/cycles"), run_id)
    return _publish(folder, _notebooks(folder, packaged)["cycle"], parameters, destination, title="cycle", timeout=None)


def _notebooks(folder: Path, packaged: bool) -> dict[str, Path]:
    homes = [notebooks_folder()] if packaged else [notebooks_folder(), folder / "notebooks"]
    return {path.stem: path for home in homes for path in home.glob("[!.]*.ipynb")}


def _publish(
    folder: Path,
    source: Path,
    parameters: Mapping[str, object],
    destination: Destination,
    *,
    title: str,
    timeout: int | None,
) -> Path:
    destination.check(source)
    own = source.parent == folder / "notebooks"
    label = f"notebooks/{source.name}" if own else f"goalloop's {source.name}"
    # A project's notebook runs where Jupyter would run it, so its relative paths mean the same.
    workplace = (source.parent if own else folder).resolve()

    # The imports are in this order so that each overlaps with the kernel's work.
    from goalloop.report import kernel

    with kernel.started(workplace) as running, ThreadPoolExecutor(1) as background:
        from goalloop.report import notebook, page

        loaded = notebook.read(source, label)
        declared = notebook.parameters_of(loaded, label)
        if unknown := [name for name in parameters if name not in declared]:
            raise GoalloopError(f"{label} has no parameter {unknown[0]!r}. It has: {', '.join(declared) or 'none'}.")
        if "project" in declared:  # relative, as the executed notebook may be committed
            parameters = {"project": os.path.relpath(folder.resolve(), workplace), **parameters}
        title = f"{folder.resolve().name}: {title}"
        destination.withdraw(page.unfinished(title))
        exporter = background.submit(page.exporter)
        executed = notebook.run(loaded, label, parameters, running, timeout=timeout)
    destination.check(source)
    destination.write(page.render(executed, title, exporter.result()), executed)
    return destination.page
