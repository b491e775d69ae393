"""The `cext3` command."""

import gc
import os
import sys

import typer
from pydantic import ValidationError

from cext3.cli import compare, creators, job, lift, promote, studies
from cext3.errors import DivergedError, InputError
from cext3.loading import users_imports

app = typer.Typer(
    help="Simulate creator incentives, compare platform controllers, and bid for information.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(compare.compare, creators.creators, promote.promote, lift.lift),
    *(studies.init, studies.run, studies.report, studies.archive, studies.verify),
    *(studies.unused, studies.schema),
):
    app.command()(command)
app.add_typer(job.app, name="job", hidden=True)


def main() -> None:
    """Exit with 2 for unusable input, and with 1 for training that diverged."""
    # Every file is written under a private name, and some clusters' file systems refuse locks.
    os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")
    # Imports create objects by the hundred thousand, and by default every 700 start a collection.
    gc.set_threshold(50_000)
    try:
        app(prog_name="cext3")
    except ValidationError as error:
        from cext3.study.validation import describe

        _fail(describe(error), 2)
    except (InputError, OSError) as error:
        _fail(str(error), 2)
    except DivergedError as error:
        _fail(f"training diverged, so nothing was stored: {error}", 1)
    finally:
        if not users_imports():  # whose open files only the collector would close
            gc.freeze()  # spares the collections that Python makes as it exits


def _fail(message: str, status: int) -> None:
    print(f"cext3: {message}", file=sys.stderr)
    sys.exit(status)
