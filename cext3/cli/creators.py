"""`cext3 creators`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cext3.cli import flags
from cext3.cli.platform_flags import platform_command

if TYPE_CHECKING:
    from cext3.advice.answer import Answer


@platform_command
def creators(
    path: Annotated[
        Path, flags.table_argument("User-item interactions, or user embeddings with --creators.")
    ],
    budget: Annotated[
        float | None, typer.Option(help="A sum to share among creators, to the cent.")
    ] = None,
    gaps: Annotated[int, typer.Option(help="How many content gaps to look for.")] = 5,
    **shared: Any,
) -> "Answer":
    """Say what each creator adds, how to share a budget, and where content is missing."""
    options = flags.keywords(locals())
    from cext3.advice.creators import creators

    return creators(path, **options)
