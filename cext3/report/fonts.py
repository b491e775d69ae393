"""Fonts for users' own labels. Matplotlib's default lacks Chinese, among other scripts."""

from functools import cache

from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager, get_font
from matplotlib.text import Text

_DEFAULT = "DejaVu Sans"


@cache
def font_for(text: str) -> str | None:
    """Return an installed font that has every character of `text`."""
    upright = [font for font in fontManager.ttflist if (font.style, font.weight) == ("normal", 400)]
    for font in sorted(upright, key=lambda font: (font.name != _DEFAULT, font.name)):
        glyphs = get_font(font.fname)
        # The Last Resort font has a placeholder for every character.
        if "Last" not in font.name and all(glyphs.get_char_index(ord(letter)) for letter in text):
            return font.name
    return None


def add_missing_fonts(figure: Figure) -> None:
    """Let each text take the characters that the default font lacks from fonts that have them."""
    for text in figure.findobj(Text):
        fonts = {font_for(letter) for letter in text.get_text() if not letter.isascii()}
        if others := sorted(font for font in fonts if font and font != _DEFAULT):
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *others])))
