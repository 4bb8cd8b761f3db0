"""Finding the files that are ready to be read. Folders are polled, which also works on network shares."""

import fcntl
import os
import signal
import sys
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from framegrep.index import listings
from framegrep.index.listings import FOLDER, Listing
from framegrep.settings import Region
from framegrep.stream import inputs
from framegrep.stream.inputs import Input
from framegrep.stream.report import Failure

QUIET_SECONDS = 2.0


class Found(NamedTuple):
    item: Input | Failure
    regions: tuple[Region, ...] | None
    ignore: tuple[Region, ...] | None
    paused: bool
    ready: bool


class _Seen(NamedTuple):
    stamp: str
    since: float  # by the monotonic clock
    came: float  # when it turned up in a folder that had been scanned before; a move of its folder leaves no mark on it


class Scanner:
    def __init__(self, digest: inputs.Digest) -> None:
        self._digest = digest
        self._seen: dict[str, _Seen] = {}
        self._roots: set[str] = set()

    def scan(self, roots: list[Listing], exceptions: Iterable[Listing]) -> dict[str, Found]:
        """`exceptions` are files and folders within the roots that have settings of their own, or were removed."""
        own, now = {each.name: each for each in exceptions}, time.monotonic()
        folders = [each.name for each in own.values() if each.removed and each.kind == FOLDER]
        found: dict[str, Found] = {}
        seen = {}
        # Inner ones come later, and their settings win.
        for root in sorted(roots, key=lambda each: len(each.name)):
            removed = [folder for folder in folders if listings.inside(folder, root.name)]
            for item in self._items(root):
                listing = own.get(item.name, root)
                forgotten = listing.removed and (isinstance(item, Failure) or item.written <= listing.removed)
                if forgotten or any(listings.inside(item.name, folder) for folder in removed):
                    continue
                ready = False
                if isinstance(item, Input):
                    last = self._seen.get(item.name) or _Seen("", now, time.time() * (root.name in self._roots))
                    seen[item.name] = last if last.stamp == item.stamp else _Seen(item.stamp, now, last.came)
                    ready, arrived = now - seen[item.name].since >= QUIET_SECONDS, max(item.touched, last.came)
                    item = item._replace(arrived=arrived if arrived > root.since and root.kind == FOLDER else 0.0)
                regions = root.regions if listing.regions is None else listing.regions
                ignore = root.ignore if listing.ignore is None else listing.ignore
                found[item.name] = Found(item, regions, ignore, listing.paused or root.paused, ready)
        self._seen, self._roots = seen, {root.name for root in roots}
        return found

    def _items(self, root: Listing) -> Iterator[Input | Failure]:
        if inputs.is_url(root.location):
            yield Input(root.name, root.location)
            return
        for item in inputs.expand([root.location], self._digest):
            # A watched folder may well be empty.
            if not (isinstance(item, Failure) and item.cause == inputs.NO_MEDIA):
                yield item


def being_written(path: str) -> bool:
    """Linux refuses a read lease on a file that some process has open for writing. Elsewhere only quiet tells."""
    if sys.platform != "linux":
        return False
    try:
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # a writer that came just now would else send SIGIO
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError) and not _on_network(path)
    return False


def _on_network(path: str) -> bool:
    """NFS and SMB clients refuse most leases, whoever has the file open."""
    with open("/proc/self/mounts") as mounts:  # noqa: PTH123
        points = [line.replace("\\040", "\0").split()[1:3] for line in mounts]
    holding = [(len(point), kind) for point, kind in points if listings.inside(path, point.replace("\0", " "))]
    return max(holding, default=(0, ""))[1].startswith(("nfs", "cifs", "smb"))
