"""A report's two files, and the marks by which goalloop knows them for its own."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from goalloop.formats.text import write_atomic
from goalloop.model.base import GoalloopError

MARK = "<!doctype html><!-- goalloop report -->"
"""How every page begins. The fingerprint leaves out such a page and the notebook beside it."""


@dataclass(frozen=True, slots=True)
class Destination:
    folder: Path
    name: str

    @property
    def page(self) -> Path:
        return self.folder / f"{self.name}.html"

    @property
    def notebook(self) -> Path:
        return self.folder / f"{self.name}.ipynb"

    def check(self, source: Path) -> None:
        """Refuse to replace anything but an earlier report."""
        with self._writing():
            for path, is_ours in ((self.page, _is_our_page), (self.notebook, _is_our_notebook)):
                if path.is_symlink() or (path.exists() and (path.samefile(source) or not is_ours(path))):
                    raise GoalloopError(f"{path} is not a report that goalloop wrote. Move it, or write elsewhere.")
            # Found out now, because a cycle that has run cannot be run again for the sake of its page.
            nearest = next(path for path in (self.folder, *self.folder.absolute().parents) if path.exists())
            if not nearest.is_dir() or not os.access(nearest, os.W_OK):
                raise GoalloopError(f"{nearest} is not a folder that can be written to. Write the report elsewhere.")

    def withdraw(self, notice: str) -> None:
        """Replace an earlier report, which would pass for the result of this run if the run failed or was killed."""
        with self._writing():
            self.notebook.unlink(missing_ok=True)
            if self.page.exists():
                write_atomic(self.page, notice.encode())

    def write(self, page: str, notebook: Mapping[str, Any]) -> None:
        marked = {**notebook, "metadata": {**notebook["metadata"], "goalloop": {"report": self.name}}}
        text = json.dumps(marked, indent=1, sort_keys=True, ensure_ascii=False) + "\n"
        with self._writing():
            # The page goes first: a notebook with no page beside it would count in the fingerprint.
            write_atomic(self.page, page.encode(errors="replace"))
            write_atomic(self.notebook, text.encode(errors="replace"))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise GoalloopError(f"Cannot write a report in {self.folder}: {error.strerror}.") from error


def _is_our_page(path: Path) -> bool:
    return path.is_file() and path.read_bytes().startswith(MARK.encode())


def _is_our_notebook(path: Path) -> bool:
    try:
        return path.is_file() and "report" in json.loads(path.read_bytes())["metadata"]["goalloop"]
    except (ValueError, KeyError, TypeError):
        return False
