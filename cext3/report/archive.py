"""Pack a study into one zip file, verify it, and rebuild a report from stored cells."""

import contextlib
import hashlib
import json
import os
import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path

from cext3.atomic import replacing, write_text
from cext3.errors import InputError
from cext3.loading import modules_beside
from cext3.report.build import build_step, read_plan
from cext3.report.docstrings import stored_file
from cext3.report.results import Results
from cext3.report.steps import report_code, steps
from cext3.study.builds import Builds, parse_manifest
from cext3.study.manifest import Manifest

CHECKSUMS = "SHA256SUMS"


def pack_planned(plan_file: Path) -> Path:
    """Pack the study that the workflow has just brought up to date. Return the archive."""
    plan = read_plan(plan_file)
    if not _is_built(plan):
        raise InputError("the study was rebuilt in another form; run the same command again")
    return _pack(plan, Path(), Path())


def pack_last_build(folder: Path) -> Path:
    """Pack what was last built in results/<name>, computing no cell. Return the archive."""
    manifest, root = _last_build(folder)
    with contextlib.chdir(root), modules_beside(manifest.study_folder):
        is_current = _is_built(manifest) and report_code(manifest) == manifest.report_code
    if is_current:
        return _pack(manifest, root, root)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch:
        return _pack(_rebuild_last(folder, Path(scratch)), Path(scratch), root)


def _is_built(manifest: Manifest) -> bool:
    builds, digest = Builds(Path(manifest.results)), manifest.digest()
    return all(
        builds.built_from(step.name) == digest and all(Path(path).exists() for path in step.outputs)
        for step in steps(manifest)
    )


def _last_build(folder: Path) -> tuple[Manifest, Path]:
    """Return the manifest in results/<name>, and the folder that holds results/."""
    if (manifest := Builds(folder).last) is None:
        raise InputError(f"{folder} holds no finished study; name a folder such as results/study")
    return manifest, Path(os.path.normpath(folder / "../.."))


def _pack(manifest: Manifest, root: Path, destination: Path) -> Path:
    """Paths are those of a checkout. Users' data files are never packed."""
    results, out = Results(manifest, root), destination / f"archives/{manifest.name}.zip"
    for grid in manifest.grids:  # reading a cell checks it, so that no damage is archived
        for entry in manifest.grids[grid].entries:
            results.of(grid).cells(entry)
    for label in manifest.experiments:
        results.experiment(label)
    versions = json.dumps(results.library_versions(), indent=1)
    texts = {manifest.path: manifest.text(), f"{manifest.results}/versions.json": versions}
    if manifest.source:
        texts[f"{manifest.results}/study.yaml"] = manifest.source.text
    # Inputs come before outputs, so that unpacking leaves nothing looking out of date.
    paths = manifest.cells() + [path for step in steps(manifest) for path in step.outputs]
    listing = ""
    with replacing(out) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name in (*paths, *texts):
            content = texts[name].encode() if name in texts else (root / name).read_bytes()
            archive.writestr(_member(name), content)
            listing += f"{hashlib.sha256(content).hexdigest()}  {name}\n"
        archive.writestr(_member(f"{manifest.results}/{CHECKSUMS}"), listing)
    return out


def _member(name: str) -> zipfile.ZipInfo:
    """Return an entry without a date of its own, so that equal studies give equal archives."""
    member = zipfile.ZipInfo(name)
    member.external_attr = 0o100644 << 16
    return member


def _verify(root: Path | zipfile.Path, listing: str) -> list[str]:
    """Return the names in a list of checksums, having checked each."""
    names = []
    for line in (root / listing).read_text(encoding="utf-8").splitlines():
        digest, _, name = line.partition("  ")
        if not (root / name).is_file():
            raise InputError(f"{name} is missing; fetch or unpack the archive again")
        if hashlib.sha256((root / name).read_bytes()).hexdigest() != digest:
            raise InputError(f"{name} differs from its checksum; fetch or unpack it again")
        names.append(name)
    return names


def _verified_members(source: Path) -> list[str]:
    try:
        with zipfile.ZipFile(source) as archive:
            listings = [name for name in archive.namelist() if name.endswith(f"/{CHECKSUMS}")]
            if len(listings) != 1:
                raise InputError(f"{source} is not the archive of a cext3 study")
            return [*_verify(zipfile.Path(archive), listings[0]), listings[0]]
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{source} is damaged or is no zip file: {error}") from None


def verify_archive(source: Path) -> int:
    """Return how many files match. `source` is a zip file, or results/<study>/SHA256SUMS."""
    if source.name != CHECKSUMS:
        return len(_verified_members(source)) - 1
    root = source.absolute().parents[2]
    return len(_verify(root, source.absolute().relative_to(root).as_posix()))


def rebuild(source: Path, folder: Path) -> Path:
    """Build every table and figure of an archive, or of results/<name>. Return the page."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; name a new folder with --out")
    manifest = _rebuild_last(source, folder) if source.is_dir() else _rebuild_zip(source, folder)
    return folder / manifest.results / "report.html"


def _rebuild_zip(source: Path, folder: Path) -> Manifest:
    *members, listing = _verified_members(source)
    with zipfile.ZipFile(source) as archive:
        manifest = parse_manifest(archive.read(listing.replace(CHECKSUMS, "manifest.json")), source)
        archive.extractall(folder, members)
    # An archive may come from anyone, so it must not choose what is imported.
    for own in manifest.own_exhibits:
        own.obstacle = "the study's own code makes it, so its files are as they were packed"
    return _build(manifest, folder)


def _rebuild_last(source: Path, folder: Path) -> Manifest:
    manifest, root = _last_build(source)
    if missing := [root / cell for cell in manifest.cells() if not (root / cell).exists()]:
        raise InputError(f"there is no cell at {missing[0]}; run the study again")
    for path in (*manifest.cells(), stored_file(manifest)):
        if (root / path).exists():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / path, folder / path)
    with modules_beside(root / manifest.study_folder):
        return _build(manifest, folder)


def _build(manifest: Manifest, root: Path) -> Manifest:
    """Build the report with today's code, and return the manifest that says so."""
    manifest = manifest.model_copy(update={"report_code": report_code(manifest)})
    results = Results(manifest, root)
    for step in steps(manifest):
        build_step(step, results)
    write_text(root / manifest.path, manifest.text())
    return manifest
