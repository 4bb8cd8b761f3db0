"""How a source is read."""

from collections.abc import Sequence
from typing import NamedTuple

from framegrep import limits
from framegrep.errors import OptionError

Region = tuple[int, int, int, int]  # x, y, width and height, in pixels as displayed


class Preset(NamedTuple):
    look: float  # seconds between looks at what changed; text is found if it stays for two of them
    sweep: float  # seconds between looks at the whole of a changing picture, for faint text
    coarse: int  # the long side, in pixels, at which a whole frame is searched
    fine: int  # the long side at which small text is searched; frames are enlarged twofold at most
    patience: float  # by how much a place where no text was found must get busier to be searched again
    photo: tuple[int, ...]  # the long sides at which a still image is searched
    rivals: bool  # keep readings of a still image that disagree, not only the best


PRESETS = {
    "fast": Preset(look=0.5, sweep=6.0, coarse=512, fine=960, patience=2.0, photo=(768,), rivals=False),
    "balanced": Preset(look=0.25, sweep=2.0, coarse=640, fine=1920, patience=1.5, photo=(640, 1920), rivals=False),
    "thorough": Preset(
        look=0.125, sweep=0.5, coarse=960, fine=3840, patience=1.0, photo=(384, 640, 960, 3840), rivals=True
    ),
}


class Model(NamedTuple):
    name: str  # as `--model` takes it
    kind: str  # of the evidence it makes
    digest: str  # of its files
    scripts: tuple[str, ...]  # those it reads, by the first word of Unicode's names for their letters


class Settings(NamedTuple):
    model: Model
    preset: str = "balanced"
    regions: tuple[Region, ...] = ()
    ignore: tuple[Region, ...] = ()

    def same_as(self, other: Settings) -> bool:
        """Whether both would read a source alike: a model folder that was moved is still that model."""
        return self.model.digest == other.model.digest and self[1:] == other[1:]


def checked_preset(name: str) -> str:
    if name not in PRESETS:
        raise OptionError(f"unknown preset {name!r}: choose {', '.join(PRESETS)}")
    return name


def checked_regions(regions: Sequence[Region] | None) -> tuple[Region, ...] | None:
    if regions is not None and len(regions) > limits.REGIONS:
        raise OptionError(f"more regions than the limit of {limits.REGIONS}")
    return None if regions is None else tuple(map(_checked_region, regions))


def _checked_region(region: Region) -> Region:
    if len(region) != 4 or min(region[:2]) < 0 or min(region[2:]) < 1 or max(region) >= 2**31:
        raise OptionError(f"bad region {','.join(map(str, region))}: give X,Y,W,H in pixels, with W and H above 0")
    x, y, width, height = map(int, region)
    return x, y, width, height
