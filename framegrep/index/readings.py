"""When each sighting that may raise alerts came to read as it does.

Every new reading takes the next alert id. So for any query, also one that nobody was asking at the time, it can be told
later at which id it first matched.
"""

from collections.abc import Callable, Sequence

from framegrep.index import records, reels
from framegrep.index.database import Transaction

IDS = 10_000  # kept for each reading, since it may answer many of one client's queries


def last_id(txn: Transaction) -> int:
    return txn.setting("alert") or 0


def note(txn: Transaction, key: bytes, replaced: bytes | None = None) -> None:
    """The record alternates ids and the contents that they brought. The last content is the sighting's own."""
    earlier = txn.readings.get(key)
    history = (*records.unpack(earlier), replaced) if earlier else ()
    txn.readings.put(key, records.pack([*history, txn.next_number("alert", IDS)]))


def first_id(
    txn: Transaction, keys: Sequence[bytes], contents: Sequence[bytes], matches: Callable[[list[bytes]], bool]
) -> int:
    """The id from which these lines, which match now, have done so; 0 if they raise no alerts."""
    histories = []
    for key, content in zip(keys, contents, strict=True):
        if not (data := txn.readings.get(key) or _reeled(txn, key)):
            return 0
        history = (*records.unpack(data), content)
        histories.append(dict(zip(history[::2], history[1::2], strict=True)))
    complete = max(map(min, histories))
    *earlier, last = sorted({each for history in histories for each in history if each >= complete})
    for then in earlier:
        if matches([history[max(each for each in history if each <= then)] for history in histories]):
            return int(then)
    return int(last)


def _reeled(txn: Transaction, key: bytes) -> bytes | None:
    tick = reels.get(txn, key).ticks.get(key)
    return tick.readings if tick else None
