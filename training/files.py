"""Reading the user's text files, and telling what is wrong with them."""

import argparse
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from framegrep.errors import FramegrepError
from framegrep.spot.neural.folder import BUILTIN
from framegrep.text import decode


def read_text(path: Path | zipfile.Path) -> str:
    return decode(path.read_bytes(), str(path))


def model_folder(name: str) -> Path:
    if not (folder := BUILTIN if name == "builtin" else Path(name)).is_dir():
        raise argparse.ArgumentTypeError(f"{name} is not a model folder")
    return folder


@contextmanager
def errors(parser: argparse.ArgumentParser) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, FramegrepError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")
