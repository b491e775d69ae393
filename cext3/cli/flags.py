"""Flags that the commands on a user's file share. Importing this module is cheap."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from cext3.advice.answer import Answer

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip")


def reading(text: str, *names: str, **details: Any) -> Any:
    """Return an option that overrides a guess about the file."""
    return typer.Option(*names, help=text, rich_help_panel="Reading the file", **details)


def column(text: str) -> Any:
    return reading(text, metavar="COLUMN")


def table_argument(text: str) -> Any:
    formats = "Delimited text or JSON Lines, also compressed; xlsx; Parquet or its folder; .npy."
    return typer.Argument(metavar="FILE", help=f"{text} {formats}")


def _under_results(context: typer.Context, out: Path | None) -> Path:
    """Return `out`, or else a folder named after the file and the command."""
    if out is not None:
        return out
    path = Path(context.params["path"]).absolute()
    stem = Path(path.stem).stem if path.suffix.lower() in _COMPRESSED else path.stem
    return Path("results", f"{stem}-{context.command.name}")


Out = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="Folder for the results.",
        show_default="under results/",
        callback=_under_results,
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print the answer as JSON.")]
Seed = Annotated[int, typer.Option(min=0, help="Seed of the random draws.")]

Separator = Annotated[str | None, reading("What stands between fields, such as ; or tab or space.")]
Decimal = Annotated[str | None, reading("Decimal mark: a point or a comma.")]
Encoding = Annotated[str, reading("Text encoding, such as cp1252 or utf-16.")]
Header = Annotated[
    bool | None, reading("Whether the table starts with column names.", "--header/--no-header")
]
SkipRows = Annotated[int | None, reading("Rows above the table.")]
Ignore = Annotated[
    str | None,
    reading("Columns to leave out: names, positions or patterns, with commas.", metavar="COLUMNS"),
]
Worksheet = Annotated[str | None, reading("The worksheet, in a workbook that has several.")]

_SHARED = {
    "out": (Out, None),
    "as_json": (Json, False),
    "ignore": (Ignore, None),
    "separator": (Separator, None),
    "decimal": (Decimal, None),
    "encoding": (Encoding, "utf-8"),
    "header": (Header, None),
    "skip_rows": (SkipRows, None),
    "sheet": (Worksheet, None),
}


def data_command(command: Callable[..., "Answer"], *more: inspect.Parameter) -> Callable[..., None]:
    """Add `more` and the shared flags, which `command` takes as `**shared`; print its answer."""

    @wraps(command)
    def run(*, as_json: bool, **flags: Any) -> None:
        typer.echo(command(**flags).render(as_json))

    own = [*list(inspect.signature(command).parameters.values())[:-1], *more]
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)
        for name, (kind, default) in _SHARED.items()
    ]
    run.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    run.__annotations__ = {flag.name: flag.annotation for flag in (*own, *shared)}
    return run


def keywords(arguments: dict[str, Any]) -> dict[str, Any]:
    """Turn the `locals()` of a data command into the keywords of its Python function."""
    flags = arguments | arguments["shared"]
    return {
        name: value
        for name, value in flags.items()
        if value is not None and name not in ("path", "shared")
    }
