"""`cext3 compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cext3.cli import flags
from cext3.cli.platform_flags import platform_command

if TYPE_CHECKING:
    from cext3.advice.answer import Answer


@platform_command
def compare(
    path: Annotated[Path, flags.table_argument("User-item interactions, or user embeddings.")],
    levers: Annotated[
        str,
        typer.Option(
            help="What may be recommended: group_weights, user_weights, pay, matching, or all."
        ),
    ] = "group_weights,user_weights,pay",
    methods: Annotated[
        str | None, typer.Option(help="Methods to run.", show_default="those of --levers")
    ] = None,
    seeds: Annotated[int, typer.Option(help="Episodes for each method.")] = 5,
    sample: Annotated[int, typer.Option(help="Most users in one episode; 0 uses all.")] = 2_000,
    n_creators: Annotated[
        int | None,
        typer.Option(help="Creators.", show_default="the 200 most used, or those of --creators"),
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(help="Length of an episode.", show_default="100 on a log, or 200")
    ] = None,
    creator_init: Annotated[
        str | None,
        typer.Option(
            help="Where creators start: near_largest_cluster or user_mixture.",
            show_default="where they are today, if known",
        ),
    ] = None,
    leave_below: Annotated[
        float, typer.Option(help="Share of its income below which a creator would leave.")
    ] = 0.5,
    reruns: Annotated[bool, typer.Option(help="Try the best methods in other worlds.")] = True,
    **shared: Any,
) -> "Answer":
    """Compare creator incentives on your own users, and recommend one."""
    options = flags.keywords(locals())
    from cext3.advice.compare import compare

    return compare(path, **options)
