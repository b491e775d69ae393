"""Commands for studies, their cells and their archives."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def init(
    directory: Annotated[Path, Argument(help="The folder to start it in.")],
    study: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Start from one of cext3's own studies, with the example files: demo (a few "
            "minutes), worlds (under a core-hour) or paper (about eight core-hours).",
        ),
    ] = None,
) -> None:
    """Start a study of your own, outside the checkout."""
    from cext3.project import start_project

    start_project(directory, study)
    if study is None:
        print(f"Edit {directory / 'study.yaml'}, then run `snakemake --cores 2` in that folder.")
    else:
        print(f"Wrote {directory / 'study.yaml'} and {directory / 'examples'}.")
        print("Run `snakemake --cores 2` in that folder.")


def run(
    method: Annotated[str, Option(help="A method of the study, or any built-in one.")],
    environment: Annotated[str, Option(help="An environment of the study, or a built-in one.")],
    out: Annotated[Path, Option(help="The NetCDF file to write.")],
    seed: Annotated[int, Option(min=0, max=2**31 - 1, help="The seed.")] = 0,
    config: Annotated[Path | None, Option(help="A study file; by default, paper settings.")] = None,
) -> None:
    """Compute one cell: train a method in an environment, and test it."""
    from cext3.control.episode import score
    from cext3.loading import modules_beside
    from cext3.study.cells import compute_cell, refuse_to_replace_other_files
    from cext3.study.plan import single_recipe

    with modules_beside(config.parent if config else Path()):
        recipe = single_recipe(config, method, environment)
        refuse_to_replace_other_files(out)
        record = compute_cell(recipe, seed, out)
    print(f"welfare {score(record['welfare'].values).mean():.4f}; wrote {out}")


def report(
    source: Annotated[Path, Argument(help="An archive, or a built study's results/<name>.")],
    out: Annotated[
        Path | None, Option(help="A new folder; by default named as the source.")
    ] = None,
) -> None:
    """Rebuild tables, figures and the report from stored cells, whatever the code has become."""
    from cext3.report.archive import rebuild

    print(f"Wrote {rebuild(source, out or Path(source.name.removesuffix('.zip')))}")


def archive(folder: Annotated[Path, Argument(help="A built study's results/<name>.")]) -> None:
    """Pack a study as it was last built, whatever its file and the code have become."""
    from cext3.report.archive import pack_last_build

    print(f"Wrote {pack_last_build(folder)}")


def verify(
    source: Annotated[Path, Argument(help="An archive, or the SHA256SUMS of an unpacked one.")],
) -> None:
    """Check every file of an archive against its checksum."""
    from cext3.report.archive import verify_archive

    print(f"{verify_archive(source)} files match their checksums.")


def unused(
    remove: Annotated[bool, Option("--remove", help="Delete them.")] = False,
    keep: Annotated[Path | None, Option(hidden=True, help="The workflow's own plan.")] = None,
) -> None:
    """List the cells in this folder's store that no study uses."""
    from cext3.study.builds import read_manifest
    from cext3.study.unused import remove_files, unused_files

    files = unused_files(Path(), [read_manifest(keep)] if keep else [])
    size = sum(path.stat().st_size for path in files) / 1e6
    print(*files, sep="\n", end="\n" if files else "")
    if remove:
        remove_files(files)
    outcome = "Removed" if remove else "Unused:"
    print(f"{outcome} {len(files)} files, {size:.1f} MB.")


def schema() -> None:
    """Print the JSON schema of study files, for an editor's completion."""
    from cext3.study.json_schema import json_schema

    print(json.dumps(json_schema(), indent=2))
