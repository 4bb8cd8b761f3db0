"""python -m training.characters WEIGHTS DATA"""

from pathlib import Path

import numpy as np

from framegrep.spot import arrays
from framegrep.spot.characters.matcher import CharacterMatcher, Spelled
from framegrep.spot.characters.scores import Detections
from framegrep.spot.characters.spotter import CharacterSpotter
from training import stages
from training.calibration import calibrate
from training.characters.classifiers import classifiers
from training.materials import Materials
from training.render.dice import Dice


def _letters(data: Materials, dice: Dice, weights: Path, share: float) -> None:
    arrays.save(weights, svms=classifiers(data, dice, round(300_000 * share)))


def _calibration(data: Materials, dice: Dice, weights: Path, share: float) -> None:
    spotter, matcher = CharacterSpotter(weights, "balanced"), CharacterMatcher(weights)

    def signs(word: str, content: bytes) -> arrays.Floats:
        records = matcher.records(content)
        return Spelled(matcher, word, "rsp").found(Detections(records, np.zeros(len(records), int)))[1]

    arrays.save(weights, calibration=calibrate(data, dice, spotter, signs, 0.2, round(300 * share) + 20))


def main(argv: list[str] | None = None) -> None:
    stages.main("characters", {"letters": _letters, "calibration": _calibration}, argv)


if __name__ == "__main__":
    main()
