"""The commands behind the workflow's rules. Each checks that its plan still holds."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(help="Run one job of the workflow.")


@app.command()
def serve(context: typer.Context, socket: int) -> None:
    """Fork the jobs that are asked for on an open socket."""
    from cext3.jobs.server import serve

    serve(socket, partial(context.find_root().command.main, standalone_mode=False))


@app.command()
def cell(recipe: str, key: str, seed: int, folder: Path, plan: Path) -> None:
    """Compute the cell that was planned under `key`, unless another run has done so since."""
    from cext3.loading import modules_beside
    from cext3.study.cells import compute_cell
    from cext3.study.layout import cell_path
    from cext3.study.recipes import from_config

    out = Path(cell_path(key, seed))
    if not (out.exists() and plan.exists() and out.stat().st_mtime > plan.stat().st_mtime):
        with modules_beside(folder):
            compute_cell(from_config(json.loads(recipe)), seed, out, key)


@app.command()
def step(plan: Path, name: Annotated[str, typer.Option()]) -> None:
    """Build one step of the report."""
    from cext3.report.build import build_planned

    build_planned(name, plan)


@app.command()
def overview(plan: Path) -> None:
    """Print the main results of a study that has just been built."""
    from cext3.study.builds import read_manifest
    from cext3.study.overview import overview

    print(overview(read_manifest(plan), Path()))


@app.command()
def archive(plan: Path) -> None:
    """Pack a study that has just been built."""
    from cext3.report.archive import pack_planned

    print(f"Wrote {pack_planned(plan)}")
