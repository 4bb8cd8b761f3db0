"""Learns the 36 SVMs, and how their margins become likelihoods."""

from collections.abc import Iterator

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, SGDClassifier

from framegrep.spot.characters.windows import Classifiers
from training.characters.samples import BACKGROUND, Windows, mistaken, rendered
from training.materials import Materials
from training.render.dice import Dice
from training.render.pixels import Floats

COMPONENTS, CHUNK, ROUNDS = 800, 4000, 3
GATE_RECALL = 0.9  # of single windows; a letter has several


def _take(source: Iterator[Windows], count: int) -> tuple[Floats, np.ndarray]:
    rows = []
    classes: list[int] = []
    while len(classes) < count:
        windows, names = next(source)
        rows.append(windows)
        classes += names
    return np.concatenate(rows), np.array(classes)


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
        some = random.permutation(len(y))[:60_000]
        margins, classes = svms.decision_function(x[some]), y[some]
        centre = margins.mean(axis=0)
        mixture = LogisticRegression(max_iter=60, tol=1e-3).fit(margins - centre, classes)
        mixing, offsets = np.zeros((BACKGROUND + 1,) * 2), np.full(BACKGROUND + 1, -30.0)
        mixing[:, mixture.classes_], offsets[mixture.classes_] = mixture.coef_.T, mixture.intercept_
        gate = np.quantile(margins[classes != BACKGROUND, -1], GATE_RECALL)
        arrays = basis @ svms.coef_.T, svms.intercept_ - shift @ svms.coef_.T, mixing, offsets - centre @ mixing, gate
        found = Classifiers(*(np.asarray(array, np.float32) for array in arrays))
        windows, classes = _take(drawn, CHUNK)
        right = found.likelihoods(windows).argmax(axis=1) == classes
        print(f"{len(y)} windows: {right[classes != BACKGROUND].mean():.3f} of new letters are told right", flush=True)
    assert found
    return found
