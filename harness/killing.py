"""Killing an indexer again and again."""

import random
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import framegrep
from framegrep import Line


def everything(db: Path) -> list[Line]:
    """Without the ids, which count the runs that were begun."""
    with framegrep.open(db) as library:
        if problems := library.check():
            raise AssertionError(problems)
        return [line._replace(sighting="") for each in library.sources() for line in library.sightings(each.name)]


def index(folder: Path, db: Path, model: str, seconds: float | None = None) -> bool:
    """Returns whether it finished before it was killed."""
    command = [sys.executable, "-m", "framegrep", "index", str(folder), "--db", str(db), "--model", model]
    with suppress(subprocess.TimeoutExpired):  # which comes after a SIGKILL
        subprocess.run(command, stderr=subprocess.DEVNULL, timeout=seconds, check=True)
        return True
    return False


def after_kills(folder: Path, scratch: Path, model: str, kills: int, longest: float) -> list[list[Line]]:
    """What each index held once it was finished. One that is finished before the kills are used up is begun anew."""
    dice, finished = random.Random(0), list[list[Line]]()
    while kills:
        db = scratch / f"killed-{len(finished)}"
        while not index(folder, db, model, dice.uniform(0.1, longest) if kills else None):
            kills -= 1
        finished.append(everything(db))
    return finished
