"""Done is computed, never claimed.

The names in `__all__` are all that a notebook needs. Every module of the package is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["GoalloopError", "__version__", "chart", "cycle", "frame", "load", "portfolio", "show"]

# Each name is imported when it is first used, because every command passes through this file.
_HOMES = {
    "GoalloopError": "goalloop.model.base",
    "chart": "goalloop.report.charts",
    "cycle": "goalloop.actions.cycle",
    "frame": "goalloop.report.frames",
    "load": "goalloop.actions.load",
    "portfolio": "goalloop.actions.portfolio",
    "show": "goalloop.report.sections",
}

if TYPE_CHECKING:
    from goalloop.actions.cycle import cycle
    from goalloop.actions.load import load
    from goalloop.actions.portfolio import portfolio
    from goalloop.model.base import GoalloopError
    from goalloop.report.charts import chart
    from goalloop.report.frames import frame
    from goalloop.report.sections import show

    __version__: str
else:
    # Hidden from type checkers, which would otherwise accept any misspelt name.
    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version("goalloop")
        if name in _HOMES:
            return getattr(import_module(_HOMES[name]), name)
        raise AttributeError(f"module 'goalloop' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
