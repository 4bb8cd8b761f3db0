"""Sources and their runs.

A source is replaced or removed by switching which run it points to, in one short transaction. The sightings of a run
that nothing points to are invisible, and are swept away afterwards.
"""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache

from framegrep.errors import ConflictError, DatabaseError
from framegrep.index import records
from framegrep.index.database import DAMAGED, Transaction
from framegrep.index.records import Run, Source, number_key, source_key
from framegrep.settings import Model, Settings
from framegrep.spot import models
from framegrep.spot.engine import Matcher


def matcher(txn: Transaction) -> Matcher:
    return models.load_matcher(txn.setting("kind") or models.LINES)


def kind(txn: Transaction) -> str | None:
    """Of the evidence that it holds. A database without any is free to take another."""
    return txn.setting("kind") if len(txn.runs) or len(txn.entries) else None


def keyed_digest(txn: Transaction) -> Callable[[str], str]:
    """Tells secrets apart, without allowing a guess at one to be checked."""
    key = txn.setting("secret")
    return lambda text: hashlib.blake2b(text.encode(errors="surrogateescape"), key=key, digest_size=5).hexdigest()


def source(txn: Transaction, name: str) -> Source | None:
    data = txn.sources.get(source_key(name))
    return records.unpack_source(data) if data else None


def sources(txn: Transaction) -> Iterator[Source]:
    return (records.unpack_source(data) for _, data in txn.sources.items())


def run(txn: Transaction, number: int | None) -> Run | None:
    data = txn.runs.get(number_key(number)) if number else None
    return records.unpack_run(data) if data else None


def known_run(txn: Transaction, number: int | None) -> Run:
    if found := run(txn, number):
        return found
    raise DatabaseError(DAMAGED)


class Names:
    """The sources of the runs that can be seen. What is looked up is kept until the sources change."""

    def __init__(self) -> None:
        self._names: dict[int, str | None] = {}
        self._order: list[int] | None = None

    def of(self, txn: Transaction, number: int) -> str | None:
        if number not in self._names and self._order is None:
            found = (record := run(txn, number)) and source(txn, record.source)
            self._names[number] = found.name if found and found.visible == number else None
        return self._names.get(number)

    def in_order(self, txn: Transaction) -> list[int]:
        if self._order is None:
            names = {each.visible: each.name for each in sources(txn) if each.visible}
            self._names.update(names)
            self._order = sorted(names, key=names.__getitem__)
        return self._order


def names(txn: Transaction) -> Names:
    return _names(txn.setting("sources") or os.urandom(8))


@lru_cache(maxsize=4)
def _names(version: bytes) -> Names:
    return Names()


def plan(txn: Transaction, number: int) -> bytes:
    return txn.plans[number_key(number)]


def put_run(txn: Transaction, number: int, record: Run) -> None:
    txn.runs.put(number_key(number), records.pack(record))


def _traits(size: int, inode: int) -> list[bytes]:
    return [b"s" + size.to_bytes(8), b"i" + inode.to_bytes(8)]


def _replace_run(txn: Transaction, number: int, record: Run | None) -> None:
    """For a change that may be to its size or inode, by which a file is known again in another place."""
    if (old := run(txn, number)) and old.fingerprint:
        for trait in _traits(old.size, old.inode):
            txn.traits.delete(trait + number_key(number))
    if record is None:
        txn.runs.delete(number_key(number))
        return
    put_run(txn, number, record)
    if record.fingerprint:
        for trait in _traits(record.size, record.inode):
            txn.traits.put(trait + number_key(number), b"")


def like(txn: Transaction, size: int, inode: int) -> Iterator[Run]:
    """The runs of the local files that had this size, or this inode."""
    keys = (key for trait in _traits(size, inode) for key, _ in txn.traits.items(trait))
    return filter(None, (run(txn, records.key_number(key[-records.NUMBER :])) for key in keys))


def begin(txn: Transaction, new: Run, packed_plan: bytes) -> tuple[int, Run]:
    """The run to add spans to: an earlier one if it read the same thing in the same way, or else this new one."""
    admit(txn, new.settings.model)
    old = source(txn, new.source) or Source(new.source, None, None)
    if live_run(txn, new.source):
        raise ConflictError("a live source has that name")
    for number in (old.pending, old.current) if new.stamp else ():
        earlier = run(txn, number)
        if (
            number
            and earlier
            and (earlier.location, earlier.stamp) == (new.location, new.stamp)
            and (not earlier.fingerprint or (earlier.fingerprint, plan(txn, number)) == (new.fingerprint, packed_plan))
            and earlier.settings.same_as(new.settings)
        ):
            put_run(txn, number, earlier._replace(touched=new.touched))
            return number, earlier
    if old.current and (current := run(txn, old.current)) and plan(txn, old.current) == packed_plan:
        # With the same size and keyframes it was only touched, or is to be read in another way. That is no news.
        new = new._replace(arrived=0.0) if current.stamp.split(":")[0] == new.stamp.split(":")[0] else new
    number = txn.next_number("run")
    _replace_run(txn, number, new)
    txn.plans.put(number_key(number), packed_plan)
    _discard(txn, old.pending)
    _put_source(txn, old._replace(pending=number))
    return number, new


def reopen(txn: Transaction, number: int, record: Run, packed_plan: bytes) -> None:
    """A source's latest run has more spans to come."""
    _replace_run(txn, number, record)
    txn.plans.put(number_key(number), packed_plan)
    if (old := source(txn, record.source)) and old.current == number:
        _put_source(txn, old._replace(current=None, pending=number))


def move(txn: Transaction, moves: Mapping[str, tuple[str, str, float]]) -> None:
    """From each name to a path, stamp and change time. All leave before any arrives, since files may swap names."""
    leaving = [each for name in moves if (each := source(txn, name))]
    for old in leaving:
        _delete_source(txn, old.name)
    for old in leaving:
        path, stamp, touched = moves[old.name]
        remove(txn, path)
        _put_source(txn, old._replace(name=path))
        for number in filter(None, (old.current, old.pending)):
            if record := run(txn, number):
                if number == (old.pending or old.current):
                    record = record._replace(stamp=stamp, touched=touched)
                put_run(txn, number, record._replace(source=path, location=path))


def live_run(txn: Transaction, name: str) -> tuple[int, Run] | None:
    number = found.current if (found := source(txn, name)) else None
    record = run(txn, number)
    return (number, record) if number and record and record.live else None


def begin_live(txn: Transaction, name: str, settings: Settings, now: float) -> tuple[int, Run]:
    """A live source has one run for all its life, since its history cannot be read again."""
    admit(txn, settings.model)
    if found := live_run(txn, name):
        number, record = found[0], found[1]._replace(settings=settings)
    elif source(txn, name):
        raise ConflictError("a file has that name")
    else:
        number, record = txn.next_number("run"), Run(name, "", "", settings, now, 1, 1, began=now)
        txn.plans.put(number_key(number), b"")
        _put_source(txn, Source(name, number, None))
    put_run(txn, number, record)
    return number, record


def rename_live(txn: Transaction, name: str, new: str) -> None:
    if found := live_run(txn, name):
        _delete_source(txn, name)
        _put_source(txn, Source(new, found[0], None))
        put_run(txn, found[0], found[1]._replace(source=new))


def require_kind(txn: Transaction, model: str) -> None:
    """Evidence of different kinds cannot be ranked together."""
    if model != "auto" and (held := kind(txn)) not in (None, models.kind_of(model)):
        fitting = held if held in models.PAPERS else "a neural model (auto, ppocr, builtin or a folder)"
        raise DatabaseError(
            f"the database was indexed with {fitting}, and --model {model} makes another kind of evidence: "
            "leave out --model (and FRAMEGREP_MODEL), or give this model a database of its own with --db"
        )


def admit(txn: Transaction, model: Model) -> None:
    require_kind(txn, model.name)
    txn.set_setting("kind", model.kind)
    # What the models in use can read, so that a search need not look at every source to know.
    txn.set_setting("scripts", sorted({*map(tuple, txn.setting("scripts") or ()), model.scripts}))


def finish(txn: Transaction, name: str) -> None:
    """The pending run is complete: it takes the place of the current one."""
    if old := source(txn, name):
        _discard(txn, old.current)
        _put_source(txn, old._replace(current=old.pending, pending=None))


def keep(txn: Transaction, name: str, model: Model, fingerprint: bytes, touched: float) -> None:
    """The current run will do. Call off any other, and note where its model is now and how the file was seen."""
    if (old := source(txn, name)) and old.current and (current := run(txn, old.current)):
        settings = current.settings._replace(model=model)
        _replace_run(txn, old.current, current._replace(settings=settings, fingerprint=fingerprint, touched=touched))
        _discard(txn, old.pending)
        _put_source(txn, old._replace(pending=None))


def abandon(txn: Transaction, name: str, number: int) -> None:
    """A run has failed. If it has read nothing, it is not left to stand for the source."""
    old, failed = source(txn, name), run(txn, number)
    if old and failed and old.pending == number and not failed.spans_done:
        _discard(txn, number)
        if old.current:
            _put_source(txn, old._replace(pending=None))
        else:
            _delete_source(txn, name)


def remove(txn: Transaction, name: str) -> None:
    if old := source(txn, name):
        _discard(txn, old.current)
        _discard(txn, old.pending)
        _delete_source(txn, name)


def _put_source(txn: Transaction, record: Source) -> None:
    txn.sources.put(source_key(record.name), records.pack(record))
    txn.set_setting("sources", os.urandom(8))


def _delete_source(txn: Transaction, name: str) -> None:
    txn.sources.delete(source_key(name))
    txn.set_setting("sources", os.urandom(8))


def _discard(txn: Transaction, number: int | None) -> None:
    if number:
        _replace_run(txn, number, None)
        txn.plans.delete(number_key(number))
        txn.garbage.put(number_key(number), b"")
