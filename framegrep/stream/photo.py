"""Reading a still image. There is one chance at it, so all of it is searched, at several scales."""

from framegrep.settings import Preset
from framegrep.sighting import Sighting
from framegrep.spot.engine import Matcher, Reading, Spotter
from framegrep.stream.areas import propose
from framegrep.stream.picture import Picture


def read_photo(picture: Picture, spotter: Spotter, matcher: Matcher, preset: Preset) -> list[Sighting]:
    image = picture.colour
    side = max(image.shape[:2])
    kept: list[Reading] = []

    def keep(new: Reading | None) -> None:
        if new is None:
            return
        overlapping = [old for old in kept if old.quad.overlap(new.quad) > 0.5]
        if preset.rivals:
            overlapping = [old for old in overlapping if matcher.same(old.evidence.content, new.evidence.content)]
        if _worth([new]) > _worth(overlapping):
            kept[:] = [*(old for old in kept if old not in overlapping), new]

    for scale in sorted({min(long_side / side, 1.0) for long_side in preset.photo}):
        for quad in propose(spotter.propose, image, picture.view, scale):
            keep(spotter.describe(image, quad))
    return [Sighting(0.0, 0.0, 0.0, *reading) for reading in kept]


def _worth(readings: list[Reading]) -> float:
    return sum(each.quad.width * each.evidence.quality**3 for each in readings)
