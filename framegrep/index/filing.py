"""Writing the postings of many entries at once. Until then, every search tries those entries one by one.

LMDB copies each page that a transaction changes. One line touches the pages of some 25 grams, but ten thousand lines
touch only a few hundred times as many.
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import islice

from framegrep.index import catalog, postings
from framegrep.index.database import Database, Transaction

MOST, PAUSE = 20_000, 2.0  # entries that may wait, and the seconds for which they do
PER_TRANSACTION = 40_000  # postings; other writers wait for them

Postings = list[tuple[bytes, bytes]]


def catch_up(database: Database, *, now: bool = True) -> None:
    """Unless it is to be `now`, only if the entries are many or have waited long."""
    while True:
        with database.read() as txn:
            waiting, last = len(txn.unfiled), txn.setting("filed") or 0
            if not waiting or not (now or waiting >= MOST or abs(time.time() - last) >= PAUSE):
                return
            entries = dict(islice(txn.unfiled.items(), 2 * MOST))
            *batches, final = _batches(txn, entries)
        for batch in batches:
            database.write(partial(_post, entries, batch, False))
        database.write(partial(_post, entries, final, True))
        if waiting == len(entries):
            return


def _batches(txn: Transaction, entries: dict[bytes, bytes]) -> Iterator[Postings]:
    matcher, by_gram = catalog.matcher(txn), defaultdict[bytes, list[bytes]](list)
    for entry in entries:
        surest = postings.posting(1, entry)
        for gram, weight in matcher.grams(txn.entries[entry]).items():
            by_gram[gram.encode()].append(surest if weight == 1 else postings.posting(weight, entry))
    for entry, note in txn.seams.many(entries):
        for key, value in postings.seam_postings(entry, [note]):
            by_gram[key].append(value)
    batch: Postings = []
    for key in sorted(by_gram):
        batch += [(key, value) for value in sorted(set(by_gram[key]))]
        if len(batch) >= PER_TRANSACTION:
            yield batch
            batch = []
    yield batch


def _post(entries: dict[bytes, bytes], batch: Postings, last: bool, txn: Transaction) -> None:
    """An entry that has been deleted or changed since it was read is passed over."""
    unchanged = {entry for entry, _ in entries.items() & txn.unfiled.many(entries)}
    txn.postings.extend(batch if len(unchanged) == len(entries) else [p for p in batch if p[1][1:] in unchanged])
    if last:
        for entry in unchanged:
            txn.unfiled.delete(entry)
        txn.set_setting("filed", time.time())
