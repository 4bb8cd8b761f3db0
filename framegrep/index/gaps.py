"""The periods in which a live source was not read."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate

from framegrep.index import records
from framegrep.index.database import Transaction
from framegrep.index.records import Run, number_key, time_key
from framegrep.sighting import Unread

OFFLINE, OVERLOADED, NOT_RUNNING = "offline", "overloaded", "not running"
NOT_KEPT, NOT_READ_YET = "before its history begins", "not read since"
USUAL_DELAY = 3.0  # seconds; the newest moments are on their way, not unread


def add(txn: Transaction, run: int, start: float, end: float, cause: str) -> None:
    txn.gaps.put(time_key(run, end), records.pack([start, cause]))


def _since(txn: Transaction, run: int, time: float) -> Iterator[tuple[float, float, str]]:
    for key, data in txn.gaps.items(number_key(run), time_key(run, time)):
        start, cause = records.unpack(data)
        yield start, records.key_time(key), cause


def unread(txn: Transaction, run: int, record: Run, start: float, end: float, now: float) -> list[Unread]:
    """Those that overlap a period. The time before the source was added counts only if the period has a start."""
    found = [(start, record.began, NOT_KEPT)] if 0 < start < record.began else []
    for gap in _since(txn, run, start):
        if gap[0] > end:
            break
        found.append(gap)
    if now - record.duration > USUAL_DELAY:
        found.append((record.duration, now, NOT_READ_YET))
    return [Unread(record.source, *gap) for gap in found if gap[0] <= end and gap[1] > start]


def closing(txn: Transaction, run: int, since: float) -> Callable[[float], float]:
    """A clock that stands still in the gaps after that time. By it, text that outlasts a gap has never left."""
    found = list(_since(txn, run, since))
    starts, closed = [gap[0] for gap in found], [0.0, *accumulate(end - start for start, end, _ in found)]

    def clock(time: float) -> float:
        count = bisect_right(starts, time)
        return max(time, found[count - 1][1]) - closed[count] if count else time

    return clock
