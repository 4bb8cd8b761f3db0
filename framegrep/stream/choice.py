"""Whether a source is read again, and how."""

import os
from collections.abc import Sequence
from copy import copy
from functools import cache
from typing import NamedTuple

from framegrep.errors import ModelError, SourceError
from framegrep.index import catalog
from framegrep.index.database import Database
from framegrep.index.records import Run
from framegrep.settings import Model, Region, Settings, checked_preset, checked_regions
from framegrep.spot import models


class Wishes(NamedTuple):
    """The options that were given. For the others, a source keeps what it was read with."""

    model: str | None = None
    preset: str | None = None
    regions: Sequence[Region] | None = None
    ignore: Sequence[Region] | None = None
    upgrade: bool = False

    def checked(self) -> Wishes:
        return Wishes(
            self.model or os.environ.get("FRAMEGREP_MODEL") or None,
            None if self.preset is None else checked_preset(self.preset),
            checked_regions(self.regions),
            checked_regions(self.ignore),
            self.upgrade,
        )


class Chooser:
    def __init__(self, wishes: Wishes, database: Database) -> None:
        """Raises DatabaseError if the model that is wished for does not suit the database."""
        self._wishes, self._database = wishes, database
        # Late, since finding a model may mean a download, which a run that reads nothing does not need.
        self._resolve = cache(models.resolve)
        self._named = named = self._resolve(wishes.model) if wishes.model not in (None, "auto") else None
        with database.read() as txn:
            known = txn.setting("kind")
        if named and named.kind != known:
            database.write(lambda txn: catalog.admit(txn, named))

    def within(self, regions: Sequence[Region] | None, ignore: Sequence[Region] | None) -> Chooser:
        """For a source with regions of its own. The models that have been found are shared."""
        other = copy(self)
        other._wishes = self._wishes._replace(regions=regions, ignore=ignore)
        return other

    def settings(self, stamp: str, current: Run | None, pending: Run | None) -> tuple[Settings, bool]:
        """How the source is to be read, and whether its complete run has read it so already."""
        wishes, last = self._wishes, pending or current
        kept = last.settings if last else Settings(self._named or self._default())
        model = self._named or kept.model
        if last and wishes.upgrade and not self._named:
            # A folder may hold new weights, and only the built-in model has a better one to turn to.
            model = self._recorded("auto" if model.name == "builtin" else model.name)
        settings = Settings(
            model,
            wishes.preset or kept.preset,
            kept.regions if wishes.regions is None else tuple(sorted(wishes.regions)),
            kept.ignore if wishes.ignore is None else tuple(sorted(wishes.ignore)),
        )
        if current and stamp and current.stamp == stamp and current.settings.same_as(settings):
            return settings, True
        return settings._replace(model=self._recorded(model.name)) if last else settings, False

    def _default(self) -> Model:
        with self._database.read() as txn:
            name = models.default_for(catalog.kind(txn))
        return self._resolve(name)

    def _recorded(self, name: str) -> Model:
        try:
            return self._resolve(name)
        except ModelError as error:  # a fault of this source alone
            raise SourceError(f"the model that it was read with is not available ({error})") from error
