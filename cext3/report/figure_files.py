"""A figure as the bytes of its files.

What saving would import is imported here, so that jobs which are forked can share it.
"""

from io import BytesIO

import matplotlib.backends.backend_pdf  # noqa: F401
from matplotlib.figure import Figure

import cext3.report.style  # noqa: F401 - it sets the resolution and the kind of font


def figure_files(figure: Figure) -> dict[str, bytes]:
    """Return a figure as `png` and `pdf`, without dates, so that equal figures are equal files."""
    # Laying out costs more than drawing, and `savefig` would do it again for each format.
    engine, files = figure.get_layout_engine(), {}
    if engine:
        engine.execute(figure)
        figure.set_layout_engine(None)
    for ending, metadata in (("png", {}), ("pdf", {"CreationDate": None})):
        figure.savefig(content := BytesIO(), format=ending, metadata=metadata)
        files[ending] = content.getvalue()
    figure.set_layout_engine(engine)
    return files
