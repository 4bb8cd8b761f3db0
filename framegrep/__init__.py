"""Find words in video.

with framegrep.open("index") as library:
    library.add("videos")
    for hit in library.search("gate 12"):
        print(hit.source, hit.start, hit.box)
"""

from framegrep.errors import DatabaseError, FramegrepError, ModelError, OptionError, QueryError, SourceError
from framegrep.geometry import Box, Quad
from framegrep.library import Library, open
from framegrep.sighting import Hit, Line, Unread
from framegrep.status import SourceInfo
from framegrep.watching import watch

__version__ = "0.1.0"
__all__ = [
    "Box",
    "DatabaseError",
    "FramegrepError",
    "Hit",
    "Library",
    "Line",
    "ModelError",
    "OptionError",
    "Quad",
    "QueryError",
    "SourceError",
    "SourceInfo",
    "Unread",
    "open",
    "watch",
]
