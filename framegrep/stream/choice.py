"""Whether a source is read again, and how."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from framegrep.index.records import Run
from framegrep.settings import Model, Region, Settings
from framegrep.spot import models


class Wishes(NamedTuple):
    """The options that were given. For the others, a source keeps what it was read with."""

    model: str | None = None
    preset: str | None = None
    regions: Sequence[Region] | None = None
    ignore: Sequence[Region] | None = None
    upgrade: bool = False


class Chooser:
    def __init__(self, wishes: Wishes) -> None:
        self._wishes = wishes
        # Late, since finding a model may mean a download, which a run that reads nothing does not need.
        self._resolve = cache(models.resolve)
        self._named = self._resolve(wishes.model) if wishes.model not in (None, "auto") else None

    def settings(self, stamp: str, current: Run | None, pending: Run | None) -> Settings | None:
        """How to read the source, or None if its complete run will do."""
        wishes, last = self._wishes, pending or current
        if last is None:
            kept = Settings(self._model(None))
        else:
            unchanged = bool(stamp) and last.stamp == stamp
            kept = last.settings._replace(model=self._model(last.settings.model, in_use=not unchanged or bool(pending)))
        settings = Settings(
            kept.model,
            wishes.preset or kept.preset,
            kept.regions if wishes.regions is None else tuple(sorted(wishes.regions)),
            kept.ignore if wishes.ignore is None else tuple(sorted(wishes.ignore)),
        )
        if current and stamp and current.stamp == stamp and current.settings.same_as(settings):
            return None
        return settings._replace(model=self._model(settings.model, in_use=True)) if last else settings

    def _model(self, recorded: Model | None, in_use: bool = False) -> Model:
        if self._named:
            return self._named
        if recorded is None:
            return self._resolve("auto")
        if self._wishes.upgrade:
            # A folder may hold new weights, and only the built-in model has a better one to turn to.
            return self._resolve("auto" if recorded.name == "builtin" else recorded.name)
        return self._resolve(recorded.name) if in_use else recorded
