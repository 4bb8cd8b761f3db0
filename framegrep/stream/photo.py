"""Reading a still image. There is one chance at it, so all of it is searched, at several scales."""

from framegrep.errors import SourceError
from framegrep.geometry import UNIT, Box
from framegrep.settings import PRESETS, Preset
from framegrep.sighting import Sighting
from framegrep.spot.engine import Reading, Spotter
from framegrep.spot.imaging import Image, padded
from framegrep.stream.areas import OTHER_CUTS, propose
from framegrep.stream.finder import HUGE, TINY_SIDE
from framegrep.stream.media import Media
from framegrep.stream.picture import Picture, pictures

CERTAIN = 0.97  # a line that was read this well is not read again in much the same box
BAND_PIXELS = 1280 * 640  # more than for video, since no frames are buffered
SMALL_SIDE = 960  # a smaller image is also searched enlarged, twofold at most
EXAMPLES = PRESETS["balanced"]._replace(photo=(320, 640))


def read_photo(picture: Picture, spotter: Spotter, preset: Preset) -> list[Sighting]:
    image, view = picture.colour, picture.view
    if spotter.survey:
        quads = propose(spotter.survey, image, view, 1, band=None)
        readings = [reading for quad in quads if (reading := spotter.describe(image, quad))]
    else:
        readings = _best_readings(image, view, spotter, preset)
    return [Sighting(0.0, 0.0, 0.0, *reading) for reading in readings]


def read_example(path: str, spotter: Spotter) -> tuple[bytes, ...]:
    """The contents of the lines in a cropped picture, from top to bottom."""
    media = Media(path)
    plan = media.plan()
    if plan.duration:
        raise SourceError("it is a video: save a frame with `framegrep frame`, and crop that to the word")
    if (picture := next(pictures(media, plan), None)) is None:
        raise SourceError("it cannot be decoded")
    # A detector needs room around a word, and a tight crop needs no detector.
    height, width = picture.colour.shape[:2]
    pad = min(height, width) // 2
    image = padded(picture.colour, pad)
    kept = _best_readings(image, Box(0, 0, width + 2 * pad, height + 2 * pad), spotter, EXAMPLES)
    for margin in (0, 0.1 * height, 0.22 * height):
        if whole := spotter.describe(image, Box(pad, pad, pad + width, pad + height).grow(margin, margin).quad):
            kept = _with(kept, whole, keep_rivals=False)
    if not kept:
        raise SourceError("no word was found in the picture: crop it closely around one")
    # Lines whose middles are close are one row.
    row = min(reading.quad.height for reading in kept)
    top = min(reading.quad.centre[1] for reading in kept)
    kept.sort(key=lambda reading: (round((reading.quad.centre[1] - top) / row), reading.quad.centre[0]))
    return tuple(reading.evidence.content for reading in kept)


def _best_readings(image: Image, view: Box, spotter: Spotter, preset: Preset) -> list[Reading]:
    side = max(view.width, view.height)
    largest = min(max(SMALL_SIDE / side, 1), 2)
    scales = sorted({min(long_side / side, largest) for long_side in preset.photo})
    tiny = min(TINY_SIDE / side, scales[0] / 2)
    kept: list[Reading] = []
    for scale in [*scales, tiny]:
        for quad in propose(spotter.propose, image, view, scale, BAND_PIXELS):
            if scale == tiny and quad.thickness * scale < HUGE:
                continue
            for cut in (UNIT, *OTHER_CUTS) if preset.rivals and quad.width > 1.5 * quad.height else (UNIT,):
                if any(old.evidence.quality >= CERTAIN and old.quad.likeness(quad) > 0.75 for old in kept):
                    break
                if new := spotter.describe(image, quad.part(cut)):
                    kept = _with(kept, new, preset.rivals)
    return kept


def _with(kept: list[Reading], new: Reading, keep_rivals: bool) -> list[Reading]:
    rivals = [old for old in kept if old.quad.overlap(new.quad) > 0.5]
    if keep_rivals:
        rivals = [old for old in rivals if old.evidence.content == new.evidence.content]
    return [*(old for old in kept if old not in rivals), new] if _worth([new]) > _worth(rivals) else kept


def _worth(readings: list[Reading]) -> float:
    """More text, more surely read."""
    return sum(each.quad.width * each.evidence.quality**3 for each in readings)
