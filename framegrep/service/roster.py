"""Adding sources to what the service reads, and changing them."""

import os
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from framegrep import limits
from framegrep.errors import ConflictError, ForbiddenError, OptionError, SourceError
from framegrep.index import alerts, catalog, listings
from framegrep.index.database import Transaction
from framegrep.index.listings import FILE, FOLDER, STREAM, Listing
from framegrep.settings import Region
from framegrep.stream import inputs

LONGEST_NAME = 200


class Wanted(NamedTuple):
    url: str  # or a path, either after NAME=; or the name of a live source
    name: str | None = None
    regions: Sequence[Region] | None = None
    ignore: Sequence[Region] | None = None
    paused: bool | None = None


def add_given(txn: Transaction, wanted: Wanted, play: str | None) -> Listing:
    """One that the service is started with. What it had from an earlier start stays, unless it is given anew."""
    known = listings.get(txn, wanted.url)
    new = known if known and known.live else _listing(txn, wanted, play)
    if new.kind == FILE and not inputs.is_url(new.location) and not os.path.lexists(new.location):
        raise SourceError(f"{new.name}: no such file or folder")
    return _put(txn, new, wanted)


def add_requested(txn: Transaction, wanted: Wanted, roots: Sequence[str]) -> Listing:
    """One from the network, which must not open the server's other files."""
    new = _listing(txn, wanted, None)
    if not new.live:
        if inputs.is_url(new.location):
            raise OptionError("url: a file on a server can only be added on the command line")
        if not any(listings.inside(new.location, root) for root in roots):
            raise ForbiddenError("url: only streams, and files under the paths that the server was started with")
        if not os.path.exists(new.location):
            raise OptionError("url: no such file or folder")
    elif (old := listings.get(txn, new.name)) and not old.removed and old.location != new.location:
        raise ConflictError(f"name: {new.name} is another source's")
    return _put(txn, new._replace(over_http=True), wanted)


def change(txn: Transaction, name: str, changes: dict[str, Any]) -> Listing:
    """The history stays. `changes` has some of `Wanted`'s fields."""
    run = catalog.run(txn, found.visible) if (found := catalog.source(txn, name)) else None
    old = listings.get(txn, name) or Listing(name, run.location if run else name, FILE, time.time())
    url, renamed = changes.pop("url", None), changes.pop("name", name)
    if not old.live and (url or renamed != name):
        raise OptionError(f"{'url' if url else 'name'}: only that of a live source can be changed")
    new = old._replace(name=renamed, removed=0.0 if changes.get("paused") is False else old.removed, **changes)
    if url:
        if not (inputs.is_url(url) and _is_stream(url := inputs.split_name(url)[1])):
            raise OptionError("url: not the URL of a stream")
        new = new._replace(location=url, kind=STREAM)
    if renamed != name:
        if listings.get(txn, checked_name(renamed)) or catalog.source(txn, renamed):
            raise ConflictError(f"name: {renamed} is another source's")
        new = new._replace(formerly=(*new.formerly, name))
        listings.delete(txn, name)
        catalog.rename_live(txn, name, renamed)
        for watch in alerts.watches(txn):
            if watch.source == name:
                alerts.put_watch(txn, watch._replace(source=renamed))
    return listings.put(txn, new)


def _listing(txn: Transaction, wanted: Wanted, play: str | None) -> Listing:
    prefix, location = inputs.split_name(wanted.url)
    name, digest = wanted.name or prefix, catalog.keyed_digest(txn)
    default = inputs.name_of(location, digest)
    if inputs.is_url(location):
        kind = STREAM if _is_stream(location) else play or FILE
        default = inputs.without_file(default) if kind != FILE else default
    elif not location or not os.path.isabs(default):  # noqa: PTH117
        raise OptionError("url: neither a path nor a URL such as rtsp://host/stream")
    else:
        location, kind = default, FOLDER if os.path.isdir(default) else play or FILE
        if kind == play:
            if not os.path.exists(location):
                raise SourceError(f"{location}: no such file")
            default = f"{os.path.basename(location)}-{digest(location)}"  # noqa: PTH119
        elif name:
            raise OptionError("name: a file or a folder is known by its path")
    # A camera that has been renamed is still that camera.
    same = [each for each in listings.every(txn) if each.live and (each.location, each.kind) == (location, kind)]
    if name and not listings.get(txn, checked_name(name)):
        name = next((each.name for each in same if name in each.formerly), name)
    return Listing(name or (same[0].name if same else default), location, kind, time.time())


def _is_stream(url: str) -> bool:
    try:
        return inputs.is_stream(url)
    except SourceError as error:
        raise OptionError(f"url: {error}") from None


def checked_name(name: str) -> str:
    if not (0 < len(name) <= LONGEST_NAME and name.isprintable() and name == name.strip()) or "/" in name:
        raise OptionError(f"name: give up to {LONGEST_NAME} printable characters, without a / or spaces at the ends")
    return name


def _put(txn: Transaction, new: Listing, wanted: Wanted) -> Listing:
    old = listings.get(txn, new.name) or new
    if old.live != new.live or (new.live and catalog.source(txn, new.name) and not catalog.live_run(txn, new.name)):
        raise ConflictError(f"name: {new.name} is another source's")
    if new.live and sum(each.live and not each.removed for each in listings.every(txn)) >= limits.LIVE_SOURCES + (
        old is not new
    ):
        raise OptionError(f"url: there are {limits.LIVE_SOURCES} live sources already, which is the limit")
    given = {field: value for field in ("regions", "ignore", "paused") if (value := getattr(wanted, field)) is not None}
    kept = old._replace(location=new.location, kind=new.kind, removed=0.0, over_http=old.over_http or new.over_http)
    return listings.put(txn, kept._replace(**given))
