"""One-page HTML documents that need no other file, print whole and read on a phone.

A page is a Jinja template, named by its path inside the package, which extends the base:

    {% extends "report/html/base.html.jinja" %}
    {% block title %}Which incentive for {{ file }}?{% endblock %}
    {% block content %}
    <p class="answer">{{ verdict }}</p>
    {{ table_html(ranking, "ranking") }}
    {{ figure_html(drawn, "compare", "Gain of each method", "Bars are 95% intervals.") }}
    {% endblock %}

    write_text(path, render("advice/compare.html.jinja", file=..., verdict=..., ...))

The base has the blocks `title` (the tab and the heading), `header` (under the heading), `content`
and `style` (more CSS). It styles the classes `answer` (a box for the result), `warning` and `note`,
and `<dl class="terms">` for definitions. `macros.html.jinja` has `contents(sections)`, a list of
links for a mapping of ids to headings, and `download(file, content, text)`. Every value is escaped.
"""

import base64
from functools import cache
from io import BytesIO
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup
from PIL import Image

from cext3.report.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MEDIA_TYPES = {
    ".csv": "text/csv;charset=utf-8",
    ".gif": "image/gif",
    ".pdf": "application/pdf",
    ".png": "image/png",
    ".tex": "application/x-tex;charset=utf-8",
}
_CHARACTERS_ACROSS_PAPER = 122


def render(template: str, **context: Any) -> str:
    """Return a page. `template` is a path inside the package: `report/page.html.jinja`."""
    return _templates().get_template(template).render(context)


def table_html(table: Table, name: str, label: str = "") -> Markup:
    """Return a table with its title, its notes and links that download it as CSV and LaTeX.

    Its id is `table-<name>` and its file `<name>.csv`. `label` leads the title, as in "Table 2".
    The first column stays in view as the rest scrolls. On paper, a table that is too wide is
    set in parts, each with the rows' names.
    """
    parts = table.column_groups(_CHARACTERS_ACROSS_PAPER)
    return Markup(_macros().table(table, name, label, parts))


def figure_html(
    figure: "Figure", name: str, title: str, caption: str = "", label: str = ""
) -> Markup:
    """Return a Matplotlib figure with its caption and a link that downloads it as a vector PDF.

    Its id is `figure-<name>` and its file `<name>.pdf`. `label` leads the title.
    """
    from cext3.report.figure_files import figure_files

    return image_html(figure_files(figure), name, title, caption, label)


def image_html(
    files: dict[str, bytes], name: str, title: str, caption: str = "", label: str = ""
) -> Markup:
    """As `figure_html`, from files by their endings: `png` or `gif`, and `pdf`."""
    ending = "png" if "png" in files else "gif"
    with Image.open(BytesIO(files[ending])) as image:
        # At this many CSS pixels to the inch, a figure's lettering is the size of a table's.
        scale = 105 / image.info.get("dpi", (100,))[0]
        size = round(scale * image.width), round(scale * image.height)
    return Markup(_macros().figure(files, ending, size, name, title, caption, label))


def _data_url(content: str | bytes, file: str) -> str:
    encoded = base64.b64encode(content.encode() if isinstance(content, str) else content).decode()
    return f"data:{_MEDIA_TYPES[PurePosixPath(file).suffix]};base64,{encoded}"


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("cext3", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["data_url"] = _data_url
    templates.globals.update(table_html=table_html, figure_html=figure_html)
    return templates


def _macros() -> Any:
    return _templates().get_template("report/html/macros.html.jinja").module
