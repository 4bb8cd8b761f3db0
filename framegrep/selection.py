"""From the names, paths and URLs that users give to the sources that they mean."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from framegrep.errors import NotFoundError, SourceError
from framegrep.index import catalog, listings
from framegrep.index.database import Transaction
from framegrep.index.records import Run, Source
lazy from framegrep.stream.inputs import name_of, without_file

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


@dataclass(frozen=True)
class Shown:
    """The sources that a library lets be seen."""

    names: frozenset[str] | None = None  # None for all
    folders: tuple[str, ...] = ()

    def __call__(self, name: str) -> bool:
        return self.names is None or name in self.names or any(listings.inside(name, each) for each in self.folders)


class Selection:
    def __init__(self, txn: Transaction, shown: Shown) -> None:
        self._txn, self._shown = txn, shown

    def name(self, given: str) -> str:
        return name_of(given, catalog.keyed_digest(self._txn))

    def every(self) -> Iterable[Source]:
        return (each for each in catalog.sources(self._txn) if self._shown(each.name))

    def some(self, given: Paths) -> list[Source]:
        return list(dict.fromkeys(each for name in strings(given) for each in self._matching(name)))

    def one(self, given: str | os.PathLike[str]) -> Source:
        first, *others = self._matching(os.fspath(given))
        if others:
            raise SourceError(f"{given}: a folder with {len(others) + 1} sources; name one")
        return first

    def run(self, number: int | None) -> Run:
        return catalog.known_run(self._txn, number)

    def _named(self, name: str) -> Source | None:
        return catalog.source(self._txn, name) if self._shown(name) else None

    def _matching(self, given: str) -> list[Source]:
        """By name, path or URL; else those in that folder; else those with that file name."""
        if not given:
            raise SourceError("the source's name is empty")
        if found := self._named(given) or self._named(name := self.name(given)):
            return [found]
        cameras = (self._named(each.name) for each in listings.every(self._txn) if each.location == given.strip())
        if found := next(filter(None, cameras), None):
            return [found]
        everything = sorted(self.every())
        inside = [each for each in everything if listings.inside(each.name, name)]
        # A file that is here under that name is not the one that was indexed elsewhere.
        alike = [] if os.path.isfile(name) else [each for each in everything if Path(each.name).name == given]  # noqa: PTH113
        if not inside and len(alike) > 1:
            raise SourceError(f"{given}: {len(alike)} sources have that file name; give its path")
        if not (inside or alike):
            # Where a link leads is nothing that an unknown name should tell.
            shown = given if Path(name).is_absolute() else without_file(name)
            raise NotFoundError(f"{shown}: not in the index; `framegrep sources` lists what is")
        return inside or alike

    def spelled_out(self, given: str) -> str:
        """The name of a source that is on a server stands for its URL."""
        source = None if os.path.lexists(given) else catalog.source(self._txn, given)
        location = self.run(source.pending or source.current).location if source else given
        return given if location in (given, "") else f"{given}={location}"


def strings(paths: Paths) -> list[str]:
    return [os.fspath(paths)] if isinstance(paths, str | os.PathLike) else [os.fspath(path) for path in paths]
