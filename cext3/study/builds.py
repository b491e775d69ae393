"""What has been built under a study's name, and what is still being built.

`manifest.json` is written last, so it always describes a finished build. Until then, a hidden
folder beside it holds each plan that was started, and which plan each step's files follow.
"""

import shutil
from pathlib import Path

from pydantic import ValidationError

from cext3.atomic import write_text
from cext3.errors import InputError
from cext3.study.manifest import Manifest
from cext3.study.schema import read_study


def parse_manifest(text: bytes, where: object) -> Manifest:
    try:
        manifest = Manifest.model_validate_json(text)
    except ValidationError:
        raise InputError(
            f"{where} is damaged, or is no manifest that this cext3 can read"
        ) from None
    if manifest.format_version > Manifest.model_fields["format_version"].default:
        raise InputError(f"{where} comes from a newer cext3; upgrade to read it")
    return manifest


def read_manifest(path: Path) -> Manifest:
    return parse_manifest(path.read_bytes(), path)


class Builds:
    """`folder` is results/<name>."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._record, self._unfinished = folder / "manifest.json", folder / ".unfinished"
        self.last = read_manifest(self._record) if self._record.exists() else None
        self._last_digest = self.last.digest() if self.last else None

    def manifests(self) -> list[Manifest]:
        """Return the last finished build, and every one begun since."""
        begun = [read_manifest(path) for path in sorted(self._unfinished.glob("*.json"))]
        return [self.last, *begun] if self.last else begun

    def refuse_name_clash(self, plan: Manifest) -> None:
        """A name stays with the file that was built under it, as long as that file uses it."""
        assert plan.source
        for other in self.manifests():
            is_same_study = (other.grids, other.experiments) == (plan.grids, plan.experiments)
            if is_same_study or not other.source or not (owner := Path(other.source.file)).exists():
                continue
            try:
                name = read_study(owner, other.source.overrides).name
            except InputError:
                name = other.name
            if name == other.name and not owner.samefile(plan.source.file):
                raise InputError(
                    f"{self.folder} holds the results of {owner}, which is also named "
                    f"{other.name!r}. Give one of the two another `name`."
                )

    def begin(self, plan: Manifest) -> None:
        """Keep the plan's cells from being called unused."""
        if (digest := plan.digest()) != self._last_digest:
            write_text(self._unfinished / f"{digest}.json", plan.text())

    def is_finished(self, plan: Manifest) -> bool:
        return plan.digest() == self._last_digest and not self._unfinished.exists()

    def built_from(self, step: str) -> str | None:
        """Return the digest of the plan that a step's files follow."""
        stamp = self._unfinished / f"{step}.step"
        return stamp.read_text(encoding="utf-8") if stamp.exists() else self._last_digest

    def stamp(self, step: str, digest: str) -> None:
        write_text(self._unfinished / f"{step}.step", digest)

    def finish(self, plan: Manifest) -> None:
        write_text(self._record, plan.text())
        shutil.rmtree(self._unfinished, ignore_errors=True)
