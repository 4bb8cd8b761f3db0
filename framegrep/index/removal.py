"""Removing sources, so that a running service does not bring them back."""

from functools import partial

from framegrep.index import alerts, catalog, listings, sightings
from framegrep.index.database import Database, Transaction
from framegrep.index.listings import FILE, FOLDER, Listing


def remove(database: Database, names: list[str], purge: bool, now: float) -> list[int]:
    """Names of sources and of watched folders. Returns the runs of the live sources that were purged."""
    with database.read() as txn:
        folders = [each.name for each in listings.every(txn) if each.kind == FOLDER and each.name not in names]
        live = {name: found[0] for name in names if (found := catalog.live_run(txn, name))}
        any_alerts = bool(len(txn.alerts))

    def one(name: str, txn: Transaction) -> None:
        listing = listings.get(txn, name)
        if listing and listing.live and not purge:
            listings.put(txn, listing._replace(removed=now))
            return
        catalog.remove(txn, name)
        if any(listings.inside(name, folder) for folder in folders):
            listings.put(txn, Listing(name, name, listing.kind if listing else FILE, now, removed=now))
        elif listing:
            listings.delete(txn, name)

    for name in names:
        database.write(partial(one, name))
    gone = {name for name in names if purge or name not in live}
    if gone and any_alerts:
        runs = {str(live[name]) for name in gone & live.keys()}
        alerts.forget(database, lambda _, alert: alert["source"] in gone or alert["sighting"].split("-")[0] in runs)
    sightings.sweep(database)
    return list(live.values()) if purge else []
