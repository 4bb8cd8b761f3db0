"""The fonts, words and pictures named on the command line, split into a training and a validation part."""

import argparse
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from training.alphabet import Alphabet
from training.labelled import Photo, empty_crops, read_crops, read_photos, word_crops
from training.render.backgrounds import Backgrounds, find_backgrounds
from training.render.dice import Dice
from training.render.fonts import Fonts, find_fonts
from training.render.lines import Crop, LineRenderer
from training.render.pixels import Bytes
from training.render.scenes import SceneRenderer
from training.render.text import Texts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("data")
    for name, metavar, meaning in (
        ("--fonts", "DIR", "folders of .ttf and .otf files (default: /usr/share/fonts)"),
        ("--own-fonts", "DIR", "folders of fonts for half of all the text, none of them held out"),
        ("--words", "FILE", "word lists, the main language first (default: only made-up words)"),
        ("--backgrounds", "DIR", "folders of pictures without text (default: only drawn patterns)"),
        ("--crops", "PATH", "folders or zip files of cropped lines, each with a labels.tsv"),
        ("--photos", "FILE", "JSON lines for photos in which every word is labelled"),
        ("--partial-photos", "FILE", "JSON lines for photos in which only some words are labelled"),
    ):
        group.add_argument(name, nargs="+", action="extend", type=_existing, default=[], metavar=metavar, help=meaning)


def _existing(name: str) -> Path:
    if not Path(name).exists():
        raise argparse.ArgumentTypeError(f"{name} does not exist")
    return Path(name)


@dataclass(frozen=True)
class Materials:
    """Loads each kind of material when it is first needed."""

    arguments: argparse.Namespace
    alphabet: Alphabet
    held_out: bool = False

    @cached_property
    def fonts(self) -> Fonts:
        folders = self.arguments.fonts or [Path("/usr/share/fonts")]
        own = find_fonts(self.arguments.own_fonts, self.alphabet, held_out=None)
        if self.arguments.own_fonts and not own:
            raise ValueError("no font in --own-fonts has the characters of the alphabet")
        return Fonts(find_fonts(folders, self.alphabet, held_out=self.held_out), own)

    @cached_property
    def texts(self) -> Texts:
        return Texts(self.alphabet, self.arguments.words)

    @cached_property
    def backgrounds(self) -> list[Bytes]:
        return find_backgrounds(self.arguments.backgrounds)

    @cached_property
    def all_photos(self) -> list[Photo]:
        photos = [photo for path in self.arguments.photos for photo in read_photos(path, complete=True)]
        return photos + [photo for path in self.arguments.partial_photos for photo in read_photos(path, complete=False)]

    @cached_property
    def photos(self) -> list[Photo]:
        return [photo for photo in self.all_photos if photo.held_out == self.held_out]

    @cached_property
    def crops(self) -> list[Crop]:
        """`--crops`, and the words and some empty places of `--photos`, if in the alphabet and not upright."""
        crops = [crop for path in self.arguments.crops for crop in read_crops(path, held_out=self.held_out)]
        for number, photo in enumerate(self.photos):
            if photo.complete:
                crops += word_crops(photo) + empty_crops(Dice(number), photo)
        usable = [crop for crop in crops if self.alphabet.covers(crop.text) and not _upright(crop)]
        if len(usable) < len(crops):
            print(
                f"{len(crops) - len(usable)} of {len(crops)} crops are upright or outside the alphabet", file=sys.stderr
            )
        return usable

    def untaught(self) -> str:
        """The characters of the alphabet that no sample can show."""
        left = set(self.alphabet.characters).difference(*(crop.text for crop in self.crops))
        return "".join(sorted(left.difference(*(font.characters for font in self.fonts.fonts))))

    @cached_property
    def lines(self) -> LineRenderer:
        return LineRenderer(self.fonts, self.texts, Backgrounds(self.backgrounds, gray=True))

    @cached_property
    def scenes(self) -> SceneRenderer:
        return SceneRenderer(self.fonts, self.texts, Backgrounds(self.backgrounds, gray=False))


def _upright(crop: Crop) -> bool:
    return len(crop.text) > 2 and crop.image.shape[1] < 0.8 * crop.image.shape[0]
