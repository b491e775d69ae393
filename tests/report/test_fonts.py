from io import BytesIO

import pytest
from pypdf import PdfReader

from cext3.report.figure_files import figure_files
from cext3.report.style import panels, plot_intervals

# Of the fonts that come with Matplotlib, STIX has this letter and the default does not.
LABEL = "a の b"


@pytest.mark.filterwarnings("error:Glyph")
def test_a_label_is_drawn_in_a_font_that_has_its_letters():
    figure, (axes,) = panels()
    plot_intervals(axes, [LABEL], [(1, 0, 2)])
    axes.set_title(f"{LABEL}\nand more")
    (sheet,) = PdfReader(BytesIO(figure_files(figure)["pdf"])).pages
    assert sheet.extract_text().count("の") == 2
