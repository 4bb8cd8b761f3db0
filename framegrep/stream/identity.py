"""Telling whether a file is the one that was indexed: in its place, moved, or grown."""

import hashlib
import os
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path

from framegrep.index import catalog
from framegrep.index.database import Transaction
from framegrep.index.records import Run
from framegrep.stream.inputs import Input, stamp_of

SAMPLES, SAMPLE = 16, 1 << 16
HEADER = 1 << 14  # bytes that a recorder may fill in when it closes the file
DIGEST = 12
SAME_TIME = 2e9  # nanoseconds; FAT and some copying programs round a file's time


def fingerprint(path: str, size: int) -> bytes:
    """Of the header, and then of the rest of its first `size` bytes. A large file is only sampled. Empty on error."""
    header = min(HEADER, size // 4)
    step = max((size - header - SAMPLE) / (SAMPLES - 1), SAMPLE)
    starts = [round(header + step * number) for number in range(SAMPLES)]
    try:
        with Path(path).open("rb") as file:
            head = os.pread(file.fileno(), header, 0)
            body = b"".join(os.pread(file.fileno(), min(SAMPLE, size - at), at) for at in starts if at < size)
    except OSError:
        return b""
    return b"".join(hashlib.blake2b(each, digest_size=DIGEST).digest() for each in (head, body))


def is_same(run: Run, path: str, status: os.stat_result) -> bool:
    """Copying can give another file the same size and time, but nothing can set its change time."""
    if stamp_of(status) != run.stamp:
        return False
    return not run.fingerprint or status.st_ctime == run.touched or fingerprint(path, run.size) == run.fingerprint


def has_grown(run: Run, path: str, size: int) -> bool:
    """A video that still holds all that was indexed, as one does that is being recorded."""
    if not (run.fingerprint and run.duration and size > run.size):
        return False
    return fingerprint(path, run.size)[DIGEST:] == run.fingerprint[DIGEST:]


def moves(txn: Transaction, items: Iterable[Input]) -> dict[str, tuple[str, str, float]]:
    """For each source whose file is now one of these: that path, and the stamp and change time of what was read."""
    found: dict[str, tuple[str, str, float]] = {}
    for item in items:
        source = catalog.source(txn, item.name)
        own = source and catalog.run(txn, source.pending or source.current)
        if own and own.stamp == item.stamp and (own.touched == item.touched or not _has_left(own)):
            continue
        mine = cache(partial(fingerprint, item.name, item.size))
        for run in catalog.like(txn, item.size, item.inode):
            if run.source == item.name or run.source in found:
                continue
            # Samples are no proof by themselves.
            late = abs(int(run.stamp.partition(":")[2]) - int(item.stamp.partition(":")[2])) > SAME_TIME
            same = run.size == item.size and not (late and is_sampled(item.size)) and mine() == run.fingerprint
            grown = run.inode == item.inode and has_grown(run, item.name, item.size)  # and renamed when it was closed
            if (same or grown) and _is_latest(txn, run) and _has_left(run):
                found[run.source] = (item.name, item.stamp, item.touched) if same else (item.name, run.stamp, 0.0)
                break
    return found


def is_sampled(size: int) -> bool:
    return size > SAMPLES * SAMPLE


def _is_latest(txn: Transaction, run: Run) -> bool:
    source = catalog.source(txn, run.source)
    return bool(source and catalog.run(txn, source.pending or source.current) == run)


def _has_left(run: Run) -> bool:
    return fingerprint(run.location, run.size) != run.fingerprint
