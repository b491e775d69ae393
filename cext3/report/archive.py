"""Pack a study into one zip file, verify it, and rebuild its report from it."""

import hashlib
import json
import shutil
import zipfile
import zlib
from pathlib import Path

from cext3.atomic import replacing
from cext3.errors import InputError
from cext3.report.build import build_step
from cext3.report.results import Results
from cext3.report.steps import steps
from cext3.settings import file_digest
from cext3.study.manifest import Manifest

CHECKSUMS = "SHA256SUMS"


def pack(manifest_path: Path, study_file: Path, out: Path) -> None:
    """Paths are those of a checkout. Users' data files are never packed."""
    manifest = Manifest.model_validate_json(manifest_path.read_bytes())
    results = Results(manifest, Path())
    for grid in manifest.grids:  # reading a cell checks it, so that no damage is archived
        for entry in manifest.grids[grid].entries:
            results.of(grid).cells(entry)
    for label in manifest.experiments:
        results.experiment(label)
    # Inputs come before outputs, so that unpacking leaves nothing looking out of date.
    paths = [*manifest.cells(), manifest.path]
    paths += [path for step in steps(manifest) for path in step.outputs]
    extras = {
        f"{manifest.results}/study.yaml": study_file.read_bytes(),
        f"{manifest.results}/versions.json": json.dumps(
            results.library_versions(), indent=1
        ).encode(),
    }
    sums = {path: file_digest(Path(path)) for path in paths}
    sums |= {name: hashlib.sha256(content).hexdigest() for name, content in extras.items()}
    listing = "".join(f"{digest}  {name}\n" for name, digest in sums.items())
    with replacing(out) as partial, zipfile.ZipFile(partial, "w") as archive:
        for path in paths:
            with (
                Path(path).open("rb") as source,
                archive.open(_member(path), "w", force_zip64=True) as target,
            ):
                shutil.copyfileobj(source, target)
        for name, content in (
            extras | {f"{manifest.results}/{CHECKSUMS}": listing.encode()}
        ).items():
            archive.writestr(_member(name), content)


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
    """Build every table and figure from the archive's cells and manifest. Return the page."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; name a new folder with --out")
    *members, listing = _verified_members(source)
    with zipfile.ZipFile(source) as archive:
        manifest = Manifest.model_validate_json(
            archive.read(listing.replace(CHECKSUMS, "manifest.json"))
        )
        if manifest.format_version > Manifest.model_fields["format_version"].default:
            raise InputError(f"{source} comes from a newer cext3; upgrade to read it")
        archive.extractall(folder, members)
    results = Results(manifest, folder)
    for step in steps(manifest):
        build_step(step, results)
    return folder / manifest.results / "report.html"
