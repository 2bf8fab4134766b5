"""An executed notebook as one HTML page that needs nothing else and can ask for nothing else."""

import re
from copy import copy
from typing import TYPE_CHECKING

from markupsafe import Markup
from nbformat import NotebookNode
from nbformat.v4 import new_notebook

from goalloop.report.files import MARK
from goalloop.report.markup import TEMPLATES, fill, section_style

if TYPE_CHECKING:
    from nbconvert import HTMLExporter

HIDDEN = "remove-cell"
"""The tag of a cell that is for whoever opens the notebook, and stays off the page."""

# Scripts and widgets are not listed, so such an output falls back to its picture or its text.
_SHOWN = ["text/html", "image/svg+xml", "image/png", "image/jpeg", "text/markdown", "text/plain"]
# The page's policy already stops scripts and loads. It cannot stop a <meta> refresh or a <link> preconnect.
_ACTIVE = re.compile(r"<script\b.*?</script>|<(?:meta|link)\b[^>]*>", re.DOTALL)


def exporter() -> "HTMLExporter":
    """Slow to import and to compile, so it is made while the notebook runs."""
    from nbconvert import HTMLExporter
    from traitlets.config import Config

    made = HTMLExporter(  # type: ignore[no-untyped-call]
        config=Config(NbConvertBase=Config(display_data_priority=_SHOWN)),
        template_name="basic",
        template_file="cells.html.j2",
        extra_template_paths=[str(TEMPLATES)],
        default_preprocessors=[],
        exclude_input=True,
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_raw=True,
        exclude_anchor_links=True,
    )
    made.from_notebook_node(new_notebook())  # type: ignore[no-untyped-call]
    return made


def render(notebook: NotebookNode, title: str, exporter: "HTMLExporter") -> str:
    shown = copy(notebook)
    shown.cells = [cell for cell in notebook.cells if HIDDEN not in cell.metadata.get("tags", ())]
    body, _ = exporter.from_notebook_node(shown)
    # Each section carries the style sheet for Jupyter's sake. The page has it once, in its head.
    body = _ACTIVE.sub("", body.replace(section_style(), ""))
    return MARK + fill("page.html.j2", title=title, body=Markup(body), section_style=section_style())


def unfinished(title: str) -> str:
    return MARK + fill("page.html.j2", title=f"{title} (not finished)", body=None, section_style=section_style())
