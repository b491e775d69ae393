"""Fills the parts of a page that stand between `<!-- name -->` and `<!-- /name -->`.

`<!-- name awaits table -->` keeps its hand-written text until that table is published. A
part named `note` has no writer, and is then removed.
"""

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
PART = re.compile(
    r"<!-- (?P<name>\w+)(?: awaits (?P<awaited>\S+))? -->.*?<!-- /\1 -->(?P<gap>\n\n)?", re.DOTALL
)


def refreshed(page: str, published: Published) -> str:
    def fill(part: re.Match[str]) -> str:
        name = part["name"]
        if part["awaited"] and part["awaited"] not in published:
            return part[0]
        if name == "note":
            return ""
        text = WRITERS[name](published)
        if "\n" in text:
            text = f"\n\n{text.strip()}\n\n"
        return f"<!-- {name} -->{text}<!-- /{name} -->{part['gap'] or ''}"

    return PART.sub(fill, page)
