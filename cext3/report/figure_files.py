"""A figure as the bytes of its files.

What saving would import is imported here, so that jobs which are forked can share it.
"""

from collections.abc import Iterable
from io import BytesIO

import matplotlib.backends.backend_pdf  # noqa: F401
from matplotlib.figure import Figure

import cext3.report.style  # noqa: F401 - it sets the resolution and the kind of font
from cext3.report.exhibit import ENDINGS
from cext3.report.fonts import add_missing_fonts


def figure_files(figure: Figure, endings: Iterable[str] = ENDINGS["figure"]) -> dict[str, bytes]:
    """Return a figure by ending, without dates, so that equal figures are equal files."""
    add_missing_fonts(figure)
    # Laying out costs more than drawing, and `savefig` would do it again for each format.
    engine, files = figure.get_layout_engine(), {}
    if engine:
        engine.execute(figure)
        figure.set_layout_engine(None)
    for ending in endings:
        metadata = {"CreationDate": None} if ending == "pdf" else {}
        figure.savefig(content := BytesIO(), format=ending, metadata=metadata)
        files[ending] = content.getvalue()
    figure.set_layout_engine(engine)
    return files
