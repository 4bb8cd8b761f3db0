"""The command line of a recipe that is run in stages, each of which adds its arrays to one file of weights."""

import argparse
from collections.abc import Callable
from pathlib import Path

from training import materials
from training.alphabet import Alphabet
from training.files import errors
from training.materials import Materials
from training.process import set_up
from training.render.dice import Dice

Stage = Callable[[Materials, Dice, Path, float], None]
"""It is given the file, and the share of its usual number of samples that it is to use."""


def main(name: str, stages: dict[str, Stage], argv: list[str] | None) -> None:
    parser = argparse.ArgumentParser(prog=f"python -m training.{name}", description=f"Train --model {name}.")
    parser.add_argument("weights", type=Path, help="the .npz file to write")
    parser.add_argument("--only", nargs="+", choices=stages, default=stages, help="run these stages, and keep the rest")
    parser.add_argument("--share", type=float, default=1, help="of the usual number of samples (default: 1)")
    materials.add_arguments(parser)
    arguments = parser.parse_args(argv)
    set_up(1)
    data = Materials(arguments, Alphabet())
    with errors(parser):
        for seed, (stage, run) in enumerate(stages.items()):
            if stage in arguments.only:
                run(data, Dice(seed), arguments.weights, arguments.share)
