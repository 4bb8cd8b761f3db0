"""Trains one network, or resumes its training: python -m training.train reader|detector"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor

from training import materials
from training.alphabet import Alphabet
from training.detector import Detector, detector_loss
from training.export import import_weights
from training.exported import Exported, exported_alphabet
from training.files import errors, model_folder, read_text
from training.line_batches import line_batches
from training.loop import Run, load_checkpoint
from training.materials import Materials
from training.photo_scenes import photo_scene
from training.process import set_up
from training.reader import Reader, reader_loss
from training.scene_batches import scene_batches


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m training.train", description="Train a network, or resume.")
    add = parser.add_argument
    add("network", choices=("reader", "detector"))
    add("--run", type=Path, required=True, metavar="DIR", help="where the checkpoint is kept, and resumed from")
    add("--steps", type=int, default=16_000, help="the step at which training ends (default: %(default)s)")
    add("--decay", type=float, default=0.5, help="the last share of the steps, in which the rate falls to 0")
    add("--rate", type=float, default=0.012, help="the full learning rate (default: %(default)s)")
    add("--seed", type=int, default=0)
    add("--threads", type=int, default=1)
    add("--start-from", type=model_folder, metavar="MODEL", help="a model folder whose weights a new run begins with")
    add("--alphabet", type=Path, metavar="FILE", help="a UTF-8 file of all the characters to read")
    add(
        "--teacher",
        type=model_folder,
        metavar="MODEL",
        help="a model folder that fills in the labels of --partial-photos",
    )
    materials.add_arguments(parser)
    return parser


def _alphabet(arguments: argparse.Namespace, checkpoint: Path) -> Alphabet:
    asked = Alphabet(read_text(arguments.alphabet)) if arguments.alphabet else None
    if not checkpoint.exists():
        return asked or (exported_alphabet(arguments.start_from) if arguments.start_from else Alphabet())
    saved = Alphabet(load_checkpoint(checkpoint)["characters"])
    if asked and asked.characters != saved.characters:
        raise ValueError(f"{checkpoint} has another alphabet: export it, and begin a new --run with --start-from")
    return saved


def train(arguments: argparse.Namespace) -> None:
    checkpoint = arguments.run / f"{arguments.network}.pt"
    alphabet = _alphabet(arguments, checkpoint)
    data = Materials(arguments, alphabet)
    if arguments.alphabet and arguments.network == "reader" and (untaught := data.untaught()):
        raise ValueError(f"no font or crop has {untaught[:40]}: add one, or take that out of the alphabet")
    torch.manual_seed(arguments.seed)
    network = Reader(alphabet.classes) if arguments.network == "reader" else Detector()
    if arguments.start_from and not checkpoint.exists():
        import_weights(network, arguments.start_from, alphabet)

    def reader_losses(start: int) -> Iterator[Tensor]:
        for images, texts in line_batches(data.lines, data.crops, seed=arguments.seed, start=start):
            yield reader_loss(network, alphabet, images, texts)

    def detector_losses(start: int) -> Iterator[Tensor]:
        teacher = Exported(arguments.teacher) if arguments.teacher else None
        photos = [photo_scene(photo, teacher) for photo in data.photos]
        for images, maps in scene_batches(data.scenes, photos, seed=arguments.seed, start=start):
            yield detector_loss(network, images, maps)

    run = Run(network, checkpoint, arguments.rate, alphabet.characters)
    if run.step >= arguments.steps > 0:
        raise ValueError(f"{checkpoint} is at step {run.step} already: give more --steps, or a new --run")
    run.train(reader_losses if isinstance(network, Reader) else detector_losses, arguments.steps, arguments.decay)


def main(argv: list[str] | None = None) -> None:
    parser = _parser()
    arguments = parser.parse_args(argv)
    set_up(arguments.threads)
    with errors(parser):
        train(arguments)


if __name__ == "__main__":
    main()
