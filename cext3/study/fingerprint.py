"""Find all the code that some modules and settings run, without running it, and hash it."""

import dataclasses
import hashlib
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import resolve_name
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

from pydantic import BaseModel

from cext3.errors import InputError
from cext3.loading import is_installed, source_of, users_spec
from cext3.study import libraries
from cext3.study.source import Source, holds_prose, prose_in_use
from cext3.study.source_cache import analysis_of, digest_of

_PLUG_IN = re.compile(r"(\w+(?:\.\w+)*):[\w.]+")
_OUR_FOLDER = Path(__file__).parents[1]


class Roots(NamedTuple):
    modules: frozenset[str]
    """Hashed with all that they import."""
    names: frozenset[str] = frozenset()
    """Text that may name more code: `module:Class`, or a key of a registry that the code uses."""
    alone: frozenset[str] = frozenset()
    """Modules hashed without what they import."""


class Code(NamedTuple):
    digests: dict[str, str]
    """By module. A user's installed libraries and the registry entries in use are here too."""
    files: dict[str, tuple[Path, bytes]]
    """Each module's file, and its content as hashed."""


def roots_in(*settings: Any) -> Roots:
    """Return the defining module of everything nested in some settings, and all their text."""
    modules, names = set(), set()
    pending = list(settings)
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            names.add(value)
        elif isinstance(value, Mapping):
            pending += [*value, *value.values()]
        elif isinstance(value, list | tuple | set | frozenset):
            pending += value
        elif isinstance(value, type | FunctionType):
            modules.add(value.__module__)
        elif isinstance(value, BaseModel):
            pending += [type(value), *dict(value).values()]
        elif dataclasses.is_dataclass(value):
            pending += [type(value), *(getattr(value, f.name) for f in dataclasses.fields(value))]
    return Roots(frozenset(modules), frozenset(names))


def _named_modules(names: Iterable[str]) -> list[str]:
    return [match[1] for name in names if (match := _PLUG_IN.fullmatch(name))]


def _top(module: str) -> str:
    return module.partition(".")[0]


def _folders(spec: ModuleSpec | None) -> list[str]:
    folders = spec and spec.submodule_search_locations
    # A namespace package's own list would look for its parent in sys.modules.
    return list(getattr(folders, "_path", folders) or ())


class OwnFiles:
    """cext3's modules, each found and read once. The searches of one plan share them."""

    def __init__(self) -> None:
        self.locate, self.listing = cache(self._locate), cache(self._listing)
        self.file = cache(self._file)

    def _locate(self, module: str) -> ModuleSpec | None:
        parent, _, leaf = module.rpartition(".")
        folders = _folders(self.locate(parent)) if parent else [str(_OUR_FOLDER.parent)]
        return PathFinder.find_spec(leaf, folders)

    def _file(self, module: str) -> tuple[Path, bytes] | None:
        return _file_of(self.locate(module))

    def _listing(self, package: str) -> Source | None:
        """Return what one of our packages lists, if that is all that it does."""
        if _top(package) != "cext3" or not _folders(self.locate(package)):
            return None
        source = (file := self.file(package)) and analysis_of(package, file[1])
        return source if source and not source.defines_code else None


def _file_of(spec: ModuleSpec | None) -> tuple[Path, bytes] | None:
    if spec is None or not spec.has_location:
        return None
    return (path := Path(str(spec.origin))), source_of(path)


class _Search:
    """One walk from some roots through import statements and names."""

    def __init__(self, roots: Roots, own: OwnFiles) -> None:
        self._own = own
        self.files: dict[str, tuple[Path, bytes]] = {}
        self.other_digests: dict[str, str] = {}
        self._locate, self._listing = cache(self._find), own.listing
        self._path_additions: list[str] = []
        self._names = set(roots.names)
        self._registries: set[str] = set()
        self._seen: set[str] = set()
        pending = {*roots.modules, *_named_modules(roots.names)}
        self._named = {_top(module) for module in pending} - libraries.OURS
        while pending:
            self._seen |= pending
            found = [name for module in sorted(pending) for name in self._visit(module)]
            found += [name for p in self._registries for name in self._registered(p, self._names)]
            pending = set(found) - self._seen
        for module in roots.alone:
            self._read(module)

    def _find(self, module: str) -> ModuleSpec | None:
        if _top(module) == "cext3":
            return self._own.locate(module)
        parent, _, leaf = module.rpartition(".")
        if parent:
            return PathFinder.find_spec(leaf, _folders(self._locate(parent)))
        if module in sys.stdlib_module_names or module in libraries.OURS or module == "__main__":
            return None
        return users_spec(module) or PathFinder.find_spec(module, sys.path + self._path_additions)

    def _read(self, module: str) -> Source | None:
        is_ours = _top(module) == "cext3"
        file = self._own.file(module) if is_ours else _file_of(self._locate(module))
        return self._take(module, *file) if file else None

    def _take(self, name: str, path: Path, content: bytes) -> Source | None:
        if path.suffix != ".py":  # a compiled extension
            self.other_digests[name] = hashlib.sha256(content).hexdigest()
            return None
        self.files[name] = path, content
        try:
            return analysis_of(name, content)
        except SyntaxError as error:
            raise InputError(f"{path}, line {error.lineno}: {error.msg}") from None

    def _visit(self, module: str) -> Iterator[str]:
        """Take in a module, and yield those that it leads to."""
        top = _top(module)
        if (top_spec := self._locate(top)) is None or self._listing(module):
            return
        if top != "cext3":
            if is_installed(top_spec) and (releases := libraries.releases(top)):
                self.other_digests |= {f"{name} (installed)": v for name, v in releases.items()}
                if top not in self._named:
                    return
            yield module.rpartition(".")[0] or module
        if source := self._read(module):
            yield from self._references(module, source)

    def _references(self, module: str, source: Source) -> Iterator[str]:
        is_ours = _top(module) == "cext3"
        if not is_ours:
            self._names |= source.strings
            yield from self._by_path(module, source)
        yield from _named_modules(source.strings)
        package = module if _folders(self._locate(module)) else module.rpartition(".")[0]
        for written, name in source.imports:
            try:
                target = resolve_name(written, package)
            except ImportError:
                continue
            if is_ours and _top(target) != "cext3":
                continue
            wanted = source.attributes if name is None else {name}
            # `import a.b` also binds a.
            for holder in {target, _top(target) if name is None else target}:
                yield holder
                yield from self._inside(holder, wanted, source.strings)

    def _inside(
        self, package: str, wanted: Collection[str], names: Collection[str]
    ) -> Iterator[str]:
        """Yield the modules in which a package finds the attributes `wanted`."""
        if _folders(self._locate(package)):
            yield from (f"{package}.{name}" for name in wanted)
        if listing := self._listing(package):
            self._registries.add(package)
            yield from self._registered(package, names)
            for home, name in listing.imports:
                if _top(home := resolve_name(home, package)) == "cext3" and (
                    name in wanted or "*" in wanted
                ):
                    yield home
                    yield from self._inside(home, [name] if name and home != package else [], names)

    def _registered(self, package: str, names: Collection[str]) -> Iterator[str]:
        """Yield the modules behind those of `names` that are in a package's registries."""
        listing = self._listing(package)
        for name, target in listing.registry if listing else ():
            if name in names and (modules := _named_modules([target])):
                self.other_digests[f"{name} -> {target}"] = ""
                yield from modules

    def _by_path(self, module: str, source: Source) -> Iterator[str]:
        """Allow for a user's module that extends sys.path, or that runs a file by its path."""
        folder = self.files[module][0].parent
        texts = sorted(text for text in source.strings if re.fullmatch(r"[\w./ -]{1,200}", text))
        places = [(text, start / text) for text in texts for start in (folder, Path.cwd())]
        if "path" in source.attributes and ("sys", None) in source.imports:
            self._path_additions += [str(place) for _, place in places if place.is_dir()]
        for text, place in places:
            if place.suffix == ".py" and place.is_file() and text not in self._seen:
                self._seen.add(text)
                if found := self._take(text, place, source_of(place)):
                    yield from self._references(text, found)


def find_code(roots: Roots, own: OwnFiles | None = None) -> Code:
    """Prose is left out of the digests, unless some of the code looks at that kind of prose."""
    search = _Search(roots, own or OwnFiles())
    texts = {module: text for module, (_, text) in search.files.items()}
    sources = {module: analysis_of(module, text) for module, text in texts.items()}
    kept = prose_in_use(sources.values())
    digests = {
        module: digest_of(module, text, kept) if holds_prose(text, kept) else sources[module].digest
        for module, text in texts.items()
    }
    return Code(dict(sorted((digests | search.other_digests).items())), search.files)


def code_digests(modules: Iterable[str]) -> dict[str, str]:
    return find_code(Roots(frozenset(modules))).digests
