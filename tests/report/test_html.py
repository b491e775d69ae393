"""The shell that every page shares, in a real browser."""

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from cext3.report.html import figure_html, render, table_html
from cext3.report.style import panels
from cext3.report.table import Table
from tests.report.reading import downloaded, printed, squeezed

HOSTILE = '"><script>document.title="run"</script>'
GAINS = np.arange(120).reshape(3, 40) + 0.25
NAMES = {"method": ["short", "a_long_name_" * 6, HOSTILE], "place": ["here", HOSTILE, "there"]}
WIDE = Table(
    HOSTILE,
    pd.DataFrame(NAMES | {f"gain_{k}": gains for k, gains in enumerate(GAINS.T)}),
    pd.DataFrame(
        NAMES
        | {
            f"gain {k}": [f"{gain:+.2f}% [{gain - 1:+.2f}, {gain + 1:+.2f}]" for gain in gains]
            for k, gains in enumerate(GAINS.T)
        }
    ),
    notes=[HOSTILE],
    name_columns=2,
)


@pytest.fixture(scope="module")
def html():
    figure, (axes,) = panels()
    axes.plot([1, 2])
    axes.set_title("A line")
    content = table_html(WIDE, "wide") + figure_html(figure, "line", HOSTILE, HOSTILE)
    return render("report/html/base.html.jinja").replace("<main>", f"<main>{content}")


def test_downloads_are_numbers_and_vectors(open_page, html):
    page = open_page(html)
    name, content = downloaded(page, "#table-wide >> text=CSV")
    assert (name, pd.read_csv(content).iloc[:, 2:].values.tolist()) == ("wide.csv", GAINS.tolist())
    name, content = downloaded(page, "#figure-line .download")
    (sheet,) = PdfReader(content).pages
    assert (name, len(sheet.images)) == ("line.pdf", 0)
    assert "A line" in sheet.extract_text()


def test_a_table_wider_than_paper_prints_whole(open_page, html):
    text = printed(open_page(html))
    assert [cell for row in WIDE.cells for cell in row if squeezed(cell) not in text] == []


def test_on_a_phone_names_stay_in_view_and_stay_text(open_page, html):
    page = open_page(html, width=390)
    assert page.evaluate("[document.documentElement.scrollWidth, document.scripts.length]") == [
        390,
        0,
    ]
    row = page.locator("#table-wide .screen-only tbody tr").nth(1)
    row.locator("td").last.scroll_into_view_if_needed()
    name, last = (row.locator(tag).last.bounding_box() for tag in ("th", "td"))
    assert 0 <= name["x"] < name["x"] + name["width"] <= last["x"] < 390 - last["width"]
    assert "script" in row.locator("th").evaluate("th => getComputedStyle(th, '::after').content")
