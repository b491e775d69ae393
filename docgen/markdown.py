"""Markdown that the writers share."""

from collections.abc import Iterable


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    header = list(header)
    lines = (
        " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row)
        for row in (header, ["---"] * len(header), *rows)
    )
    return "".join(f"| {line} |\n" for line in lines)


def code(name: object) -> str:
    return f"`{name}`"
