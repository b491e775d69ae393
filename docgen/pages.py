"""Fills the parts of a page that stand between `<!-- name -->` and `<!-- /name -->`."""

import re
from collections.abc import Callable
from pathlib import Path

from docgen import api, bidding_results, game_results, settings
from docgen.published import Published

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PUBLISHED = Published(ROOT / "results/published")

WRITERS: dict[str, Callable[[Published], str]] = {
    "api": lambda _: api.reference(),
    "settings": lambda _: settings.reference(),
    **game_results.WRITERS,
    **bidding_results.WRITERS,
}
PART = re.compile(r"<!-- (?P<name>\w+) -->.*?<!-- /\1 -->", re.DOTALL)


def refreshed(page: str, published: Published) -> str:
    def fill(part: re.Match[str]) -> str:
        name = part["name"]
        text = WRITERS[name](published)
        if "\n" in text:
            text = f"\n\n{text.strip()}\n\n"
        return f"<!-- {name} -->{text}<!-- /{name} -->"

    return PART.sub(fill, page)
