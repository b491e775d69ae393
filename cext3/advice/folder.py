"""The folder that a command writes to. Only cext3's own, unedited results are ever replaced."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from cext3.atomic import write_text
from cext3.errors import InputError
from cext3.readers.source import Source
from cext3.report.exhibit import ENDINGS
from cext3.settings import file_digest

_RECEIPT = ".cext3-written"


class ResultFolder:
    """Claims `names` in a folder at once, so that a long run cannot end in a refusal.

    Without `out`, nothing is written.
    """

    def __init__(
        self, out: str | Path | None, source: Source, command: str, names: Sequence[str]
    ) -> None:
        self._command, self._names = command, names
        self._wanted, self.path = out is not None, Path(out or "").expanduser()
        if not self._wanted:
            return
        self._refuse_strangers()
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file; --out needs a folder.")
        if isinstance(source, Path) and any(
            (self.path / name).resolve().is_relative_to(source.resolve()) for name in names
        ):
            raise InputError(f"Results would overwrite {source}. Choose another folder with --out.")
        self.path.mkdir(parents=True, exist_ok=True)

    def fill(self, write: Callable[[Path], None]) -> list[Path]:
        """Let `write` fill an empty folder, and put its files in place of the earlier results."""
        if not self._wanted:
            return []
        with tempfile.TemporaryDirectory(prefix=".", dir=self.path) as staging:
            write(Path(staging))
            self._refuse_strangers()
            fresh = sorted(Path(staging).iterdir())
            lines = self._receipt() | set(map(_receipt_line, fresh))
            write_text(self.path / _RECEIPT, "\n".join(sorted(lines)) + "\n")
            for name in self._names:  # Also those that this run did not make, which would mislead.
                (self.path / name).unlink(missing_ok=True)
            return [file.replace(self.path / file.name) for file in fresh]

    def _receipt(self) -> set[str]:
        receipt = self.path / _RECEIPT
        return set(receipt.read_text("utf-8").splitlines()) if receipt.is_file() else set()

    def _refuse_strangers(self) -> None:
        ours = self._receipt()
        for file in (self.path / name for name in self._names):
            if file.exists() and not (file.is_file() and _receipt_line(file) in ours):
                raise InputError(
                    f"{file} would be overwritten, but cext3 {self._command} did not write it as "
                    "it stands. Move it, or choose another folder with --out."
                )


def _receipt_line(file: Path) -> str:
    return f"{file_digest(file)}  {file.name}"


def table_files(*stems: str) -> list[str]:
    return [f"{stem}.{ending}" for stem in stems for ending in ENDINGS["table"]]


def figure_files(stem: str) -> list[str]:
    return [f"{stem}.{ending}" for ending in ENDINGS["figure"]]
