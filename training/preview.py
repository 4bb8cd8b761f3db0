"""Draws a sheet of what the networks would be trained on: python -m training.preview SHEET.png"""

import argparse
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from training import materials
from training.alphabet import Alphabet
from training.files import errors, read_text
from training.line_batches import HEIGHT, line_batches
from training.materials import Materials
from training.photo_scenes import photo_scene
from training.render.pixels import Bytes
from training.scene_batches import scene_batches
from training.targets import STRIDE

_WIDTH = 1280


def _row(pictures: list[Bytes]) -> Bytes:
    row = np.hstack([np.pad(picture, ((0, 4), (0, 4), (0, 0))) for picture in pictures])[:, :_WIDTH]
    return np.pad(row, ((0, 0), (0, _WIDTH - row.shape[1]), (0, 0)))


def _outlined(image: Bytes, maps: Bytes) -> Bytes:
    cores = (cv2.resize(maps[..., 0], None, fx=STRIDE, fy=STRIDE) > 127).astype(np.uint8)
    return cv2.drawContours(image, cv2.findContours(cores, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0], -1, (0, 255, 0))


def sheet(data: Materials, seed: int) -> Bytes:
    """The reader's crops, then the detector's pictures with the cores of their lines outlined."""
    crops = line_batches(data.lines, data.crops, seed=seed, start=0, columns=_WIDTH)
    rows = [_row(list(np.repeat(images[..., None], 3, 3))) for images, _ in islice(crops, 400 // HEIGHT)]
    scenes = scene_batches(data.scenes, [photo_scene(photo, None) for photo in data.photos], seed=seed, start=0)
    rows += [_row(list(map(_outlined, images, maps, strict=True))) for images, maps in islice(scenes, 4)]
    return np.vstack(rows)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m training.preview", description="Draw a sheet of training samples.")
    parser.add_argument("sheet", type=Path, help="the PNG file to write")
    parser.add_argument("--alphabet", type=Path, metavar="FILE", help="a UTF-8 file of all the characters to read")
    parser.add_argument("--seed", type=int, default=0)
    materials.add_arguments(parser)
    arguments = parser.parse_args(argv)
    with errors(parser):
        alphabet = Alphabet(read_text(arguments.alphabet)) if arguments.alphabet else Alphabet()
        arguments.sheet.write_bytes(cv2.imencode(".png", sheet(Materials(arguments, alphabet), arguments.seed))[1].data)


if __name__ == "__main__":
    main()
