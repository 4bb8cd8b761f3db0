"""Single-linkage clustering of regions. Each node of the dendrogram may be a word or a line."""

from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage

from framegrep.spot.arrays import Floats
from framegrep.spot.attributes.regions import Regions

LARGEST = 120  # regions in a group
STEEPEST = 0.7  # rise over run


class Groups(NamedTuple):
    """Parallelograms with upright sides, tight around their regions."""

    lines: Floats  # left, right, top and bottom at the middle, slope
    features: Floats  # for the text classifier


def cluster(regions: Regions, weights: Floats) -> Groups:
    """`weights` scale `Regions.features`."""
    order, starts, sizes, tightness = _dendrogram(regions.features * weights)
    offsets = np.cumsum(sizes) - sizes
    members = order[np.arange(sizes.sum()) + np.repeat(starts - offsets, sizes)]
    boxes, size, inside, outside, stroke, gradient, fill = (each[members] for each in regions)
    x0, y0, x1, y1 = boxes.T

    def mean(values: Floats) -> Floats:
        return np.asarray(np.add.reduceat(values, offsets, axis=-1) / sizes.astype(np.float32))

    def centred(values: Floats) -> Floats:
        return values - np.repeat(mean(values), sizes, axis=-1)

    left, right = np.minimum.reduceat(x0, offsets), np.maximum.reduceat(x1, offsets)
    x, tall = centred((x0 + x1) / 2), mean(y1 - y0)
    # Letters stand on a line more exactly than they hang from one. Among few of them, a descender is no slope.
    slope = np.clip(mean(x * centred(0.3 * y0 + 0.7 * y1)) / (mean(x * x) + 0.15 * tall**2), -STEEPEST, STEEPEST)
    rise = np.repeat(slope, sizes) * ((x0 + x1) / 2 - np.repeat((left + right) / 2, sizes))
    top, bottom = np.minimum.reduceat(y0 - rise, offsets), np.maximum.reduceat(y1 - rise, offsets)
    width, height = right - left, bottom - top
    heights = np.repeat(height, sizes)
    shapes = np.log([(y1 - y0) / heights, (x1 - x0) / (y1 - y0), stroke / heights, gradient + 4])
    others = [inside / 64, (outside - inside) / 32, fill * 3, (y0 - rise) / heights * 4, (y1 - rise) / heights * 4]
    each = np.vstack([shapes, others, gradient / (outside - inside + 4)])
    covered = mean(x1 - x0) * sizes / width
    whole = np.log([sizes, height, width / height, covered, np.sqrt(mean(x * x)) / width + 0.03, mean(size) / height])
    features = np.vstack(
        [mean(each)[[0, 1, 2, 3, 4, 5, 6, 9]], np.sqrt(mean(centred(each) ** 2)), whole, np.abs(slope)]
    )
    features = np.vstack([features, np.log(tightness.T / height + 0.05)])
    return Groups(np.column_stack([left, right, top, bottom, slope]), np.asarray(features.T, np.float32))


def _dendrogram(points: Floats) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """An order of the points in which each node is a run; the runs; the distances that make and end each node."""
    count = len(points)
    if count < 2:
        return np.arange(count), np.arange(count), np.ones(count, int), np.tile([0.0, 1e3], (count, 1))
    merges = linkage(points, "single")
    children = merges[:, :2].astype(int)
    sizes = np.concatenate([np.ones(count, int), merges[:, 3].astype(int)])
    made, ended = np.concatenate([np.zeros(count), merges[:, 2]]), np.full(2 * count - 1, 1e3)
    ended[children] = merges[:, 2:3]
    order = leaves_list(merges)
    starts = np.argsort(order).tolist()
    for first in children[:, 0].tolist():
        starts.append(starts[first])
    kept = sizes <= LARGEST
    return order, np.array(starts)[kept], sizes[kept], np.column_stack([made, ended])[kept]
