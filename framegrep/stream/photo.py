"""Reading a still image. There is one chance at it, so all of it is searched, at several scales."""

from framegrep.geometry import UNIT
from framegrep.settings import Preset
from framegrep.sighting import Sighting
from framegrep.spot.engine import Reading, Spotter
from framegrep.stream.areas import OTHER_CUTS, propose
from framegrep.stream.finder import HUGE, TINY_SIDE
from framegrep.stream.picture import Picture

CERTAIN = 0.97  # a line that was read this well is not read again in much the same box
BAND_PIXELS = 1280 * 640  # more than for video, since no frames are buffered
SMALL_SIDE = 960  # a smaller image is also searched enlarged, twofold at most


def read_photo(picture: Picture, spotter: Spotter, preset: Preset) -> list[Sighting]:
    image, side = picture.colour, max(picture.view.width, picture.view.height)
    largest = min(max(SMALL_SIDE / side, 1), 2)
    scales = sorted({min(long_side / side, largest) for long_side in preset.photo})
    tiny = min(TINY_SIDE / side, scales[0] / 2)
    kept: list[Reading] = []
    for scale in [*scales, tiny]:
        for quad in propose(spotter.propose, image, picture.view, scale, BAND_PIXELS):
            if scale == tiny and quad.thickness * scale < HUGE:
                continue
            for cut in (UNIT, *OTHER_CUTS) if preset.rivals and quad.width > 1.5 * quad.height else (UNIT,):
                if any(old.evidence.quality >= CERTAIN and old.quad.likeness(quad) > 0.75 for old in kept):
                    break
                if new := spotter.describe(image, quad.part(cut)):
                    kept = _with(kept, new, preset.rivals)
    return [Sighting(0.0, 0.0, 0.0, *reading) for reading in kept]


def _with(kept: list[Reading], new: Reading, keep_rivals: bool) -> list[Reading]:
    rivals = [old for old in kept if old.quad.overlap(new.quad) > 0.5]
    if keep_rivals:
        rivals = [old for old in rivals if old.evidence.content == new.evidence.content]
    return [*(old for old in kept if old not in rivals), new] if _worth([new]) > _worth(rivals) else kept


def _worth(readings: list[Reading]) -> float:
    """More text, more surely read."""
    return sum(each.quad.width * each.evidence.quality**3 for each in readings)
