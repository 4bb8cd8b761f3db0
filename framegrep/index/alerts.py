"""Standing queries, the alerts that they have raised, and those that still wait for a webhook."""

import json
import time
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from framegrep.index import catalog, records
from framegrep.index.database import Database, Transaction
from framegrep.index.records import NUMBER, Run, key_number, number_key
from framegrep.sighting import Hit
from framegrep.spot.engine import Question

BATCH = 1000
Alert = dict[str, Any]  # a hit, `id` and, from a standing query, `watch`


class Watch(NamedTuple):
    id: int
    query: str
    source: str | None  # a name or a folder
    min_score: float
    webhook: str | None  # a URL that is never shown
    created: float

    @property
    def question(self) -> Question:
        return Question(self.query, self.min_score)


def watches(txn: Transaction) -> list[Watch]:
    return [Watch(*records.unpack(data)) for _, data in txn.watches.items()]


def put_watch(txn: Transaction, watch: Watch) -> Watch:
    """One without an id is given the next."""
    watch = watch._replace(id=watch.id or txn.next_number("watch"))
    txn.watches.put(number_key(watch.id), records.pack(watch))
    return watch


def delete_watch(txn: Transaction, watch: int) -> None:
    txn.watches.delete(number_key(watch))
    for key, _ in list(txn.outbox.items(number_key(watch))):
        txn.outbox.delete(key)


def _key(alert: int) -> bytes:
    return min(alert, 2**64 - 1).to_bytes(8)


def add(txn: Transaction, watch: Watch, run: int, hit: Hit) -> None:
    """It is stored as it is sent, after the number of its run."""
    number = txn.next_number("alert")
    message = json.dumps({"id": number, **hit.as_dict(), "watch": watch.id}).encode()
    txn.alerts.put(_key(number), number_key(run) + message)
    if watch.webhook:
        txn.outbox.put(number_key(watch.id) + _key(number), records.pack([time.time()]))


def after(txn: Transaction, since: int, shown: Callable[[str], bool]) -> Iterator[tuple[int, str | None]]:
    """Ids and messages; None for those of sources that are not shown."""
    return _messages(txn, txn.alerts.items(start=_key(since + 1)), shown)


def latest(txn: Transaction, count: int, shown: Callable[[str], bool]) -> list[Alert]:
    newest_first = _messages(txn, txn.alerts.backwards(b"", _key(2**64)), shown)
    return [*map(json.loads, islice((message for _, message in newest_first if message), count))][::-1]


def _messages(
    txn: Transaction, items: Iterator[tuple[bytes, bytes]], shown: Callable[[str], bool]
) -> Iterator[tuple[int, str | None]]:
    for key, data in items:
        run = catalog.run(txn, key_number(data[:NUMBER]))
        # A file that has been read again has a new run, and a camera that was renamed a new name.
        alert = json.loads(data[NUMBER:])
        alert["source"] = run.source if run else alert["source"]
        yield key_number(key), json.dumps(alert) if shown(alert["source"]) else None


class Waiting(NamedTuple):
    id: int
    raised: float
    message: bytes | None  # unless it has been deleted since


def undelivered(txn: Transaction, watch: int) -> Waiting | None:
    """The oldest."""
    for key, value in txn.outbox.items(number_key(watch)):
        data = txn.alerts.get(key[NUMBER:])
        return Waiting(key_number(key[NUMBER:]), records.unpack(value)[0], data and data[NUMBER:])
    return None


def delivered(txn: Transaction, watch: int, alert: int) -> None:
    txn.outbox.delete(number_key(watch) + _key(alert))


def forget(database: Database, unwanted: Callable[[Run | None, Alert], bool]) -> None:
    """An alert holds text from its source, so it goes when that does."""
    start = b""
    while True:
        with database.read() as txn:
            batch = list(islice(txn.alerts.items(start=start), BATCH))
            keys = [
                key
                for key, data in batch
                if unwanted(catalog.run(txn, key_number(data[:NUMBER])), json.loads(data[NUMBER:]))
            ]
        if keys:
            database.write(lambda txn, keys=keys: [txn.alerts.delete(key) for key in keys])  # type: ignore[misc]
        if len(batch) < BATCH:
            return
        start = batch[-1][0] + b"\0"
