"""Learns the vocabulary, the attribute SVMs and the common subspace."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import scipy.linalg
import torch
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

from framegrep.spot.attributes import fisher, labels
from framegrep.spot.attributes.embedding import Classifiers, Projection
from framegrep.spot.attributes.fisher import PARTS, Encoder, Vocabulary
from framegrep.spot.attributes.hypotheses import SUBSPACE
from framegrep.spot.attributes.labels import Labels
from training.attributes.words import encode
from training.optimiser import orthogonalise, schedule
from training.render.lines import Crop
from training.render.pixels import Floats

COMPONENTS, GAUSSIANS, RANK = 34, 64, 160
BATCH, REUSE, POOL = 256, 3, 30_000  # a Fisher vector is dear, so it stays in a pool for a few batches
RATE = 0.02


def commonest_ngrams(texts: Iterable[str]) -> list[str]:
    counts = Counter(text[at : at + size] for text in texts for size in (2, 3) for at in range(len(text) - size + 1))
    ranked = [gram for gram, _ in counts.most_common() if gram.isalpha() and gram.isascii()]
    bigrams, trigrams = ([gram for gram in ranked if len(gram) == size] for size in (2, 3))
    return bigrams[: labels.BIGRAMS] + trigrams[: labels.TRIGRAMS]


def vocabulary(crops: Iterable[Crop]) -> Vocabulary:
    columns = np.concatenate([fisher.sift(crop.image)[2::9] for crop in crops])
    pca = PCA(COMPONENTS, random_state=0).fit(columns.reshape(-1, columns.shape[2]))
    points = fisher.reduced(columns, pca.mean_, pca.components_).reshape(-1, COMPONENTS + 2)
    # Height and size take few values, and a Gaussian must not shrink onto one of them.
    points[:, -2:] += np.random.default_rng(0).normal(0, 0.12, (len(points), 2))
    mixture = GaussianMixture(GAUSSIANS, covariance_type="diag", tol=0.01, reg_covar=1e-4, random_state=0).fit(points)
    arrays = pca.mean_, pca.components_, mixture.weights_, mixture.means_, np.sqrt(mixture.covariances_)
    return Vocabulary(*(np.asarray(array, np.float32) for array in arrays))


def classifiers(crops: Iterator[Crop], encoder: Encoder, names: Labels, count: int) -> Classifiers:
    """Stochastic descent on the squared hinge loss, for all the SVMs at once."""
    torch.manual_seed(0)
    size, steps, began = min(POOL, count), count * REUSE // BATCH, time.monotonic()
    vectors = torch.empty(size, PARTS, encoder.size, dtype=torch.bfloat16)
    signs = torch.empty(size, labels.PHOC + labels.PHON + 1, dtype=torch.int8)
    seen = 0

    def refill(more: int) -> None:
        nonlocal seen
        for crop in islice(crops, more):
            wanted = np.concatenate([names.phoc(crop.text), names.phon(crop.text), [bool(crop.text)]])
            vectors[seen % size], signs[seen % size] = map(torch.from_numpy, (encode(encoder, crop), 2 * wanted - 1))
            seen += 1

    refill(size // 8)
    mean = vectors[: min(seen, 4000)].float().mean(dim=(0, 1))
    parts = (0.3 * torch.randn(encoder.size, RANK)).requires_grad_()
    weights = torch.zeros(PARTS * RANK, signs.shape[1], requires_grad=True)
    biases = signs[:seen].float().mean(dim=0).requires_grad_()
    adam, momentum = (
        torch.optim.AdamW([weights, biases], betas=(0.9, 0.98), weight_decay=0.02, fused=True),
        0 * parts.data,
    )
    total, fast = 0.0, torch.cpu._is_avx512_bf16_supported()
    for step in range(steps):
        refill(max(min(BATCH // REUSE, count - seen), 0))
        chosen = torch.randint(min(seen, size), (BATCH,))
        with torch.autocast("cpu", enabled=fast):
            margins = (vectors[chosen].to(torch.bfloat16 if fast else torch.float32) @ parts - mean @ parts).flatten(
                1
            ) @ weights
        margins = margins + biases
        loss = (1 - margins * signs[chosen]).clamp(min=0).square().sum() / BATCH
        parts.grad = weights.grad = biases.grad = None
        torch.autograd.backward(loss)
        share = schedule(step, steps, 0.9)
        adam.param_groups[0]["lr"] = RATE * share / 12
        adam.step()
        assert parts.grad is not None
        momentum.lerp_(parts.grad, 0.1)
        parts.data.mul_(1 - 0.02 * RATE * share).sub_(orthogonalise(momentum), alpha=RATE * share * 25)
        total += float(loss.detach())
        if (step + 1) % 100 == 0:
            print(f"{seen} words, {time.monotonic() - began:.0f} s: loss {total / 100:.2f}", flush=True)
            total = 0
    with torch.no_grad():
        offsets = biases - (mean @ parts).repeat(PARTS) @ weights
    return Classifiers(*(each.detach().numpy() for each in (parts, weights, offsets)))


def subspace(pictures: Floats, strings: Floats, ridge: float = 0.03) -> tuple[Projection, Projection]:
    """Regularised CCA, in closed form, between the attributes seen in pictures and those of their strings."""
    means = [each.mean(axis=0, dtype=np.float32) for each in (pictures, strings)]
    a, b = (np.asarray(each - mean, np.float64) for each, mean in zip((pictures, strings), means, strict=True))
    roots = [scipy.linalg.inv(scipy.linalg.cholesky(x.T @ x / len(x) + ridge * np.eye(x.shape[1]))) for x in (a, b)]
    left, correlations, right = np.linalg.svd(roots[0].T @ (a.T @ b / len(a)) @ roots[1])
    sides = (
        root @ side[:, :SUBSPACE] * correlations[:SUBSPACE] for root, side in zip(roots, (left, right.T), strict=True)
    )
    first, second = (Projection(mean, np.asarray(side, np.float32)) for mean, side in zip(means, sides, strict=True))
    return first, second
