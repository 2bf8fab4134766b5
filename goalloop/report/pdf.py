"""A page as a PDF, by WeasyPrint, which is an optional extra."""

import io
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module

from goalloop.model.base import GoalloopError


def obstacle() -> str:
    """What has to be installed before a PDF can be made, if anything."""
    try:
        # Without its libraries it prints a banner as well as raising.
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            import_module("weasyprint").URLFetcher  # noqa: B018  # older releases lack it
    except (ImportError, AttributeError):
        return "A PDF needs WeasyPrint 68 or later. Install it with `pip install 'goalloop[pdf]'`."
    except OSError:
        return (
            "A PDF needs the Pango library, which WeasyPrint could not load. Install it with "
            "`apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0` or `brew install pango`."
        )
    return ""


def render(page: str) -> bytes:
    import weasyprint

    # WeasyPrint ignores the page's policy, and would embed any file or address that a notebook names.
    fetcher = weasyprint.URLFetcher(allowed_protocols={"data"})
    try:
        return bytes(weasyprint.HTML(string=page, url_fetcher=fetcher).write_pdf())
    except Exception as error:  # a notebook can display any HTML, and some of it defeats the layout
        raise GoalloopError(f"WeasyPrint could not lay out the page ({error!r}). Print the HTML instead.") from error
