"""The flags of the commands that read a platform's users and creators."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cext3.cli import flags

if TYPE_CHECKING:
    from cext3.advice.answer import Answer


def _file(text: str) -> Any:
    return typer.Option(metavar="FILE", help=text)


def _fitted(text: str) -> Any:
    return typer.Option(help=text, rich_help_panel="In place of the fit")


def _platform(
    *,
    items: Annotated[Path | None, _file("The log's items, with their creators or names.")] = None,
    creators: Annotated[Path | None, _file("Creators' positions, beside embeddings.")] = None,
    seed: flags.Seed = 0,
    relevance: Annotated[str | None, _fitted("distance, dot or cosine.")] = None,
    dimensions: Annotated[int | None, _fitted("Of the fit, or to reduce embeddings to.")] = None,
    temperature: Annotated[
        float | None, _fitted("Of matching; lower is sharper. For embeddings it is 0.1.")
    ] = None,
    quality: Annotated[bool, _fitted("Let a log's creators differ in quality.")] = True,
    kind: Annotated[str | None, flags.reading("Either embeddings or interactions.")] = None,
    user_column: Annotated[str | None, flags.column("Users' ids.")] = None,
    item_column: Annotated[str | None, flags.column("Items' ids, in interactions.")] = None,
    creator_column: Annotated[
        str | None, flags.column("Creators' ids: in --items if that is given, or else in the log.")
    ] = None,
    rating_column: Annotated[str | None, flags.column("Strength of an interaction.")] = None,
    repeats: Annotated[
        str | None, flags.reading("For rows with the same user and item: latest or sum.")
    ] = None,
    time_column: Annotated[str | None, flags.column("When, to tell the latest rating.")] = None,
    time_format: Annotated[str | None, flags.reading("Such as '%d/%m/%Y %H:%M'.")] = None,
    segment_column: Annotated[str | None, flags.column("Users' segments.")] = None,
    segments: Annotated[int, flags.reading("Segments to find if the file names none.")] = 10,
    weight_column: Annotated[str | None, flags.column("How much each user counts.")] = None,
    coordinates: Annotated[
        str | None,
        flags.reading("The embedding, such as x,y or 'emb_*' or 3-34.", metavar="COLUMNS"),
    ] = None,
    scale: Annotated[float | None, flags.reading("Distance at which relevance is zero.")] = None,
) -> None:
    """Only its signature is used."""


def platform_command(command: Callable[..., "Answer"]) -> Callable[..., None]:
    """As `flags.data_command`, with these flags too."""
    return flags.data_command(command, *inspect.signature(_platform).parameters.values())
