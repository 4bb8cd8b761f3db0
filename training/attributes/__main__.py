"""python -m training.attributes WEIGHTS DATA"""

from itertools import chain, islice
from pathlib import Path

import numpy as np

from framegrep.spot import arrays
from framegrep.spot.attributes.embedding import Classifiers, likelihoods, split
from framegrep.spot.attributes.fisher import Encoder, Vocabulary
from framegrep.spot.attributes.labels import Labels, Ngrams
from framegrep.spot.attributes.matcher import AttributeMatcher, Typed
from framegrep.spot.attributes.proposals import MARGIN, Metrics, TextClassifier
from framegrep.spot.attributes.spotter import AttributeSpotter
from training import stages
from training.attributes import embedding, proposals, words
from training.calibration import calibrate
from training.files import read_text
from training.materials import Materials
from training.render.dice import Dice


def _proposals(data: Materials, dice: Dice, weights: Path, share: float) -> None:
    photos = list(map(proposals.of_photo, data.photos))
    some = [*photos[::3], *proposals.rendered(data, dice, round(40 * share) + 2)]
    metrics = proposals.metrics(some, dice, round(40 * share))
    samples = chain(photos, proposals.rendered(data, dice, round(700 * share) + 4))
    arrays.save(weights, metrics=Metrics(metrics), text=proposals.text_classifier(samples, metrics))


def _attributes(data: Materials, dice: Dice, weights: Path, share: float) -> None:
    grouping = arrays.load(weights, "metrics", Metrics).weights, arrays.load(weights, "text", TextClassifier)
    samples = words.samples(data, dice, list(words.junk(data, *grouping)))
    english = data.arguments.words[:1] and read_text(data.arguments.words[0]).lower().split()
    ngrams = embedding.commonest_ngrams(english or (crop.text for crop in islice(samples, 2000)))
    vocabulary = embedding.vocabulary(islice(samples, round(2500 * share) + 100))
    svms = embedding.classifiers(samples, Encoder(vocabulary), Labels(ngrams), round(400_000 * share))
    arrays.save(weights, ngrams=Ngrams(np.array(ngrams)), vocabulary=vocabulary, svms=svms)


def _subspace(data: Materials, dice: Dice, weights: Path, share: float) -> None:
    encoder, svms = Encoder(arrays.load(weights, "vocabulary", Vocabulary)), arrays.load(weights, "svms", Classifiers)
    labels = Labels(arrays.load(weights, "ngrams", Ngrams).commonest.tolist())
    crops = [crop for crop in islice(words.samples(data, dice), round(30_000 * share)) if crop.text]
    batches = (crops[start : start + 64] for start in range(0, len(crops), 64))
    margins = np.concatenate([svms(np.array([words.encode(encoder, crop) for crop in batch])) for batch in batches])
    phocs = np.array([labels.phoc(crop.text) for crop in crops])
    pictures, strings = embedding.subspace(likelihoods(split(margins)[0]), phocs)
    arrays.save(weights, pictures=pictures, strings=strings)


def _calibration(data: Materials, dice: Dice, weights: Path, share: float) -> None:
    spotter, matcher = AttributeSpotter(weights, "balanced"), AttributeMatcher(weights)

    def signs(word: str, content: bytes) -> arrays.Floats:
        return Typed(matcher, word).signs(matcher.records(content))

    arrays.save(weights, calibration=calibrate(data, dice, spotter, signs, MARGIN, round(200 * share) + 20))


def main(argv: list[str] | None = None) -> None:
    recipe: dict[str, stages.Stage]
    recipe = {"proposals": _proposals, "attributes": _attributes, "subspace": _subspace, "calibration": _calibration}
    stages.main("attributes", recipe, argv)


if __name__ == "__main__":
    main()
