"""Users' own names, where a table or a figure has little room or no font for them."""

import re
from functools import cache


def shortened(name: str, longest: int = 40) -> str:
    """Keep both ends, since names often differ only in the last."""
    tail = min(longest // 4, 10)
    return name if len(name) <= longest else f"{name[: longest - tail - 1]}…{name[-tail:]}"


@cache
def font_for(name: str) -> str | None:
    """Return an installed font that has every character of `name`; the default lacks Chinese."""
    from matplotlib.font_manager import fontManager, get_font

    upright = [font for font in fontManager.ttflist if (font.style, font.weight) == ("normal", 400)]
    for font in sorted(upright, key=lambda font: (font.name != "DejaVu Sans", font.name)):
        glyphs = get_font(font.fname)
        # The Last Resort font has a placeholder for every character.
        if "Last" not in font.name and all(glyphs.get_char_index(ord(letter)) for letter in name):
            return font.name
    return None


def short_segment(name: str, longest: int = 40) -> str:
    """Of the items that name a segment that was found, keep the first."""
    return shortened(re.sub(r"^(cluster \d+ \(.*?); .*\)$", r"\1…)", name), longest)
