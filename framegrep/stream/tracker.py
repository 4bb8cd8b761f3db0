"""From frames to sightings, reading each piece of text once.

Frames are only buffered as they come. A few times a second comes a look: known lines are followed, the gate says what
else has changed, and only that is searched and read. The buffer then gives the exact frame of each start and end.
"""

from collections import deque

from framegrep.settings import Preset
from framegrep.sighting import Sighting
from framegrep.spot.engine import Matcher, Spotter
from framegrep.stream.gate import Gate
from framegrep.stream.look import RECENT, Look, Scene
from framegrep.stream.picture import Picture

BUFFER_SECONDS, BUFFER_BYTES = 1.2, 40 << 20
LARGE_FRAME = 2 << 20  # bytes; to copy the luma out of a smaller one is not worth the time
LEAST_LOOKS_BUFFERED = 2.5  # however large the frames


class Tracker:
    def __init__(self, spotter: Spotter, matcher: Matcher, preset: Preset) -> None:
        self._spotter, self._matcher, self._preset = spotter, matcher, preset
        self._buffer: deque[Picture] = deque()
        self._scene: Scene | None = None
        self._ended: list[Sighting] = []
        self._told = 0

    def feed(self, picture: Picture) -> None:
        if not self.takes(picture):
            self._close()
        if self.hold(picture):
            self.look()

    def takes(self, picture: Picture) -> bool:
        """Not if the picture has changed its size."""
        return not self._buffer or picture.view is self._buffer[-1].view

    def hold(self, picture: Picture) -> bool:
        """Only buffer it. Returns whether a look is due."""
        buffer, interval = self._buffer, self._preset.look
        if buffer and picture.size > LARGE_FRAME:
            buffer[-1].slim()
        buffer.append(picture)
        while len(buffer) > 2:
            crowded = len(buffer) * buffer[0].size > BUFFER_BYTES
            if picture.time - buffer[1].time < max(0 if crowded else BUFFER_SECONDS, LEAST_LOOKS_BUFFERED * interval):
                break
            buffer.popleft()
        if self._scene is None:
            gate = Gate(self._preset, picture.luma.shape)
            self._scene = Scene(self._spotter, self._matcher, self._preset, gate, origin=picture.time)
        return picture.end - self._scene.looked > interval + 0.001

    def look(self, last: bool = False) -> None:
        assert self._scene
        Look(self._scene, list(self._buffer), last).run()

    def changes(self) -> tuple[dict[int, Sighting], dict[int, Sighting]]:
        """For a source without an end: what is showing, and what has ended since this was last asked, by track."""
        assert self._scene
        ended = list(self._scene.ended.items())
        new, self._scene.ended = dict(ended[self._told :]), dict(ended[-RECENT:])
        self._told = len(self._scene.ended)
        return {track.number: track.sighting() for track in self._scene.tracks}, new

    def finish(self) -> list[Sighting]:
        """All the sightings. One whose track broke comes in pieces, which are stitched when they are stored."""
        self._close()
        ended, self._ended = self._ended, []
        return ended

    def _close(self) -> None:
        if scene := self._scene:
            self.look(last=True)
            found = [*scene.ended.values(), *(track.sighting() for track in scene.tracks)]
            self._ended += (each.until(self._buffer[-1].end) for each in found)
        self._scene = None
        self._buffer.clear()
