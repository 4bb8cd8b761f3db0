"""Which hits are wanted, and which runs may have them."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from framegrep.index import catalog
from framegrep.index.database import Transaction
from framegrep.index.records import Run
from framegrep.timing import Period

ORDERS = ("score", "time", "newest")


class Scope(NamedTuple):
    runs: Collection[int] | None = None
    period: Period = Period()
    order: str = "score"
    limit: int | None = None
    shown: Callable[[str], bool] = lambda _: True  # by the source's name


class Runs:
    """The runs in a scope. Hits that tie are in the order of their names."""

    def __init__(self, txn: Transaction, scope: Scope) -> None:
        self._txn, self._scope, self._names = txn, scope, catalog.names(txn)
        self._records: dict[int, Run] = {}

    def name(self, run: int) -> str | None:
        """None if it is not to be seen."""
        wanted = self._scope.runs is None or run in self._scope.runs
        name = self._names.of(self._txn, run) if wanted else None
        return name if name and self._scope.shown(name) else None

    def __iter__(self) -> Iterator[int]:
        if self._scope.runs is None:
            return filter(self.name, self._names.in_order(self._txn))
        return iter(sorted(filter(self.name, self._scope.runs), key=lambda run: self.name(run) or ""))

    def __getitem__(self, run: int) -> Run:
        if run not in self._records:
            self._records[run] = catalog.known_run(self._txn, run)
        return self._records[run]

    def period(self, run: int) -> Period:
        """That of the scope, in the run's own times."""
        return self[run].during(self._scope.period)
