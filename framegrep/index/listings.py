"""What the service has been asked to read. It follows this table, so other processes can change what it does."""

import os
from typing import NamedTuple

from framegrep.index import records
from framegrep.index.database import Transaction
from framegrep.index.records import source_key
from framegrep.settings import Region

STREAM, PLAYED, LOOPED, FILE, FOLDER = "stream", "played", "looped", "file", "folder"


class Listing(NamedTuple):
    name: str
    location: str  # a path, or a URL that is never shown
    kind: str
    since: float
    regions: tuple[Region, ...] | None = None  # None keeps what the source has, or takes its folder's
    ignore: tuple[Region, ...] | None = None
    paused: bool = False
    removed: float = 0.0  # when; a camera's history stays, and a file in a watched folder is not read again
    over_http: bool = False
    formerly: tuple[str, ...] = ()  # a command line or a config may still use one of its old names

    @property
    def live(self) -> bool:
        return self.kind in (STREAM, PLAYED, LOOPED)

    @property
    def active(self) -> bool:
        return not (self.paused or self.removed)


def inside(name: str, folder: str) -> bool:
    return name == folder or name.startswith(folder.rstrip(os.sep) + os.sep)


def get(txn: Transaction, name: str) -> Listing | None:
    data = txn.listings.get(source_key(name))
    return Listing(*records.unpack(data)) if data else None


def every(txn: Transaction) -> list[Listing]:
    return sorted(Listing(*records.unpack(data)) for _, data in txn.listings.items())


def revision(txn: Transaction) -> int:
    return txn.setting("listings") or 0


def put(txn: Transaction, listing: Listing) -> Listing:
    txn.listings.put(source_key(listing.name), records.pack(listing))
    txn.next_number("listings")
    return listing


def delete(txn: Transaction, name: str) -> None:
    txn.listings.delete(source_key(name))
    txn.next_number("listings")
