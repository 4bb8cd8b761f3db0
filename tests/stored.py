"""Sightings made by hand and put straight into a database, for tests that need no video."""

from framegrep.geometry import Box
from framegrep.index import catalog, filing, spans
from framegrep.index.records import Run
from framegrep.settings import Model, Settings
from framegrep.sighting import Sighting
from framegrep.spot.neural import line

SETTINGS = Settings(Model("by hand", "lines", "0", ("CJK", "HIRAGANA", "KATAKANA", "LATIN")))


def evidence(marked, quality=1.0):
    """A ~ comes before each character that the reader was unsure of."""
    text = marked.replace("~", "")
    marks = [index for index, char in enumerate(marked) if char == "~"]
    unsure = [index - count for count, index in enumerate(marks)]
    return line.pack(text, unsure, [(index + 0.5) / len(text) for index in range(len(text))], quality)


def seen(marked, start=0.0, end=1.0, x=100, y=100, motion=None, time=None, quality=1.0):
    """Each character is 10 pixels wide, and a line 20 high."""
    quad = Box(x, y, x + 10 * len(marked.replace("~", "")), y + 20).quad
    return Sighting(start, end, start if time is None else time, quad, evidence(marked, quality), motion)


def store(library, name, *parts, stamp="1", total=None):
    """Each part is a list of sightings, for a span of 20 s."""
    database, total = library._database, total or len(parts)
    new = Run(name, "", stamp, SETTINGS, 20.0 * total, total)
    number, _ = database.write(lambda txn: catalog.begin(txn, new, b""))
    for index, found in enumerate(parts):
        spans.commit(database, number, index, 20.0 * (index + 1), found)
    filing.catch_up(database)
    return number
