"""An answer as one HTML page that needs no other file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cext3.advice.answer import Section
from cext3.atomic import write_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Picture(NamedTuple):
    draw: "Callable[[], Figure]"
    title: str
    caption: str


@dataclass(frozen=True)
class Page:
    name: str
    """Of its file, and of the picture's."""
    title: str
    conclusion: Section
    basis: str
    """What kind of evidence this is."""
    sections: Sequence[Section]
    terms: Mapping[str, str]
    picture: Picture | None = None

    def html(self, pictures: dict[str, bytes] | None = None) -> str:
        from cext3.report.html import image_html, render

        figure = ""
        if self.picture is not None:
            figure = image_html(pictures or self._drawn(), self.name, *self.picture[1:])
        return render("advice/page.html.jinja", **vars(self), figure=figure)

    def save(self, folder: Path) -> None:
        """Write the page, and its picture as files of their own."""
        pictures = self._drawn()
        for ending, content in pictures.items():
            (folder / f"{self.name}.{ending}").write_bytes(content)
        write_text(folder / f"{self.name}.html", self.html(pictures))

    def _drawn(self) -> dict[str, bytes]:
        if self.picture is None:
            return {}
        from cext3.report.figure_files import figure_files

        return figure_files(self.picture.draw())
