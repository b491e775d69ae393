"""The manual's generated parts are up to date, and say what their sources say."""

import re
import shutil

import pytest

import cext3
import cext3.promotion
from docgen.pages import PAGES, PART, PUBLISHED, WRITERS, refreshed
from docgen.published import Published

TEXTS = {page.name: page.read_text(encoding="utf-8") for page in PAGES}
TABLE5 = "<!-- table5 --><!-- /table5 -->"


@pytest.fixture
def copy(tmp_path):
    for ending in ("csv", "md"):
        shutil.copy(PUBLISHED.folder / f"table5.{ending}", tmp_path)
    return Published(tmp_path)


@pytest.mark.parametrize("page", TEXTS)
def test_the_page_is_up_to_date(page):
    lines = refreshed(TEXTS[page], PUBLISHED).splitlines()
    assert TEXTS[page].splitlines() == lines, "run `make docs`"


def test_markers_pair_up_and_every_writer_is_used():
    parts = [part for text in TEXTS.values() for part in PART.finditer(text)]
    assert {part["name"] for part in parts} == set(WRITERS)
    for text in TEXTS.values():
        assert "<!--" not in PART.sub("", text)
        # Markdown takes a line that starts with a comment for HTML, and leaves it unformatted.
        assert not re.search(r"^<!--[^>]*-->.", text, re.MULTILINE)


def test_table_5_agrees_cell_by_cell_with_the_studys_own_rendering():
    def gains(text):
        rows = re.findall(r"^\| `?(\w+)`? +\|(.*)", text.replace("−", "-"), re.MULTILINE)
        cells = {name: re.findall(r"(\S+)% \[(\S+), (\S+?)\]", row) for name, row in rows}
        return {
            name: [[float(text.strip("*")) for text in cell] for cell in found]
            for name, found in cells.items()
            if found
        }

    ours = gains(refreshed(TABLE5, PUBLISHED))
    assert len(ours) == 5
    assert ours == gains((PUBLISHED.folder / "table5.md").read_text(encoding="utf-8"))


def test_two_swapped_rows_are_noticed_in_a_page_or_in_its_source(copy):
    page = refreshed(TABLE5, copy)
    mislabelled = page.replace("`ppo`", "\0").replace("`sac`", "`ppo`").replace("\0", "`sac`")
    assert refreshed(mislabelled, copy) == page != mislabelled

    data = copy["table5"].replace({"method": {"ppo": "sac", "sac": "ppo"}})
    data.to_csv(copy.folder / "table5.csv", index=False)
    assert refreshed(page, copy) == mislabelled


def test_the_api_describes_every_name_that_is_exported_or_that_the_manual_imports():
    names = {*cext3.__all__, *cext3.promotion.__all__}
    for text in TEXTS.values():
        for imported in re.findall(r"^from cext3\S* import (.*)", text, re.MULTILINE):
            names.update(imported.split(", "))
    entries = dict(re.findall(r"^### `(\w+)`\n(.*?)(?=^##|\Z)", TEXTS["api.md"], re.M | re.S))
    assert names <= set(entries)
    for name, entry in entries.items():
        prose = re.sub(r"^(Extends |See \[|`from |`\w+\(.*`$|[-|<] ?).*", "", entry, flags=re.M)
        assert prose.strip() and f"\n{name}(" not in prose, f"{name} needs a docstring"


def test_every_setting_is_explained():
    rows = re.findall(r"^\| `\w+` \|.*", TEXTS["settings.md"], re.M)
    assert len(rows) > len(cext3.GameConfig.model_fields)
    assert [row for row in rows if row.endswith("|  |")] == []
