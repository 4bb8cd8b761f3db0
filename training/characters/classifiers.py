"""Learns the 36 SVMs, and how their margins become likelihoods."""

from collections.abc import Iterator

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import SGDClassifier
from sklearn.neural_network import MLPClassifier

from framegrep.spot.characters.windows import Classifiers
from training.characters.samples import BACKGROUND, Windows, mistaken, rendered
from training.materials import Materials
from training.render.dice import Dice
from training.render.pixels import Floats

COMPONENTS, HIDDEN, CHUNK, ROUNDS = 800, 192, 4000, 3
BOLDNESS = 0.7  # in log odds: a missed letter costs a search more than a false one
GATE_RECALL = 0.9  # of single windows; a letter has several


def _take(source: Iterator[Windows], count: int) -> tuple[Floats, np.ndarray]:
    rows = []
    classes: list[int] = []
    while len(classes) < count:
        windows, names = next(source)
        rows.append(windows)
        classes += names
    return np.concatenate(rows), np.array(classes)


def _likelihoods(margins: Floats, classes: np.ndarray, epochs: int) -> tuple[Floats, ...]:
    """One template has to serve for both cases of a letter, so what the other SVMs say of a window matters too."""
    centre, spread = margins.mean(axis=0), margins.std(axis=0)
    network = MLPClassifier((HIDDEN,), batch_size=min(512, len(classes)), learning_rate_init=0.003, random_state=0)
    for _ in range(epochs):
        network.partial_fit((margins - centre) / spread, classes, classes=range(BACKGROUND + 1))
    hidden, offsets = network.coefs_[0] / spread[:, None], network.intercepts_[1].copy()
    offsets[BACKGROUND] -= BOLDNESS
    return hidden, network.intercepts_[0] - centre @ hidden, network.coefs_[1], offsets


def classifiers(materials: Materials, dice: Dice, count: int) -> Classifiers:
    """From `count` rendered windows. Each round adds the mistakes of the one before."""
    drawn, random = rendered(materials, dice), np.random.default_rng(0)
    first, _ = _take(drawn, min(count, 20_000))
    # HOG's cells are much alike, which slows descent. Evening out their variance is linear, so it is undone afterwards.
    pca = PCA(min(COMPONENTS, len(first) - 1), svd_solver="covariance_eigh").fit(first)
    basis = (pca.components_.T * (pca.explained_variance_ + 0.02) ** -0.5 / 20).astype(np.float32)
    shift = pca.mean_ @ basis
    chunks: list[tuple[Floats, np.ndarray]] = []
    found: Classifiers | None = None
    for number in range(ROUNDS):
        sources = [(drawn, count // ROUNDS), *([(mistaken(materials, dice, found), count // 10)] if found else [])]
        for source, wanted in sources:
            for start in range(0, wanted, CHUNK):
                windows, classes = _take(source, min(CHUNK, wanted - start))
                chunks.append((windows @ basis - shift, classes))
        x, y = (np.concatenate(each) for each in zip(*chunks, strict=True))
        svms = SGDClassifier(
            "hinge", alpha=2e-6, learning_rate="constant", eta0=0.15, average=len(y) // 2, random_state=0
        )
        for _ in range(3 if number == ROUNDS - 1 else 1):
            for part in np.array_split(random.permutation(len(y)), len(y) // CHUNK + 1):
                svms.partial_fit(x[part], y[part], classes=range(BACKGROUND + 1))
        margins = svms.decision_function(x)
        gate = np.quantile(margins[y != BACKGROUND, -1], GATE_RECALL)
        linear = basis @ svms.coef_.T, svms.intercept_ - shift @ svms.coef_.T
        arrays = *linear, *_likelihoods(margins, y, 12 if number == ROUNDS - 1 else 3), gate
        found = Classifiers(*(np.asarray(array, np.float32) for array in arrays))
        windows, classes = _take(drawn, CHUNK)
        right = found.likelihoods(windows).argmax(axis=1) == classes
        print(f"{len(y)} windows: {right[classes != BACKGROUND].mean():.3f} of new letters are told right", flush=True)
    assert found
    return found
