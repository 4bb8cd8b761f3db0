"""This engine's evidence: for each stretch of a region that may be a word, its place in the common subspace."""

import numpy as np

SUBSPACE = 160
GRAMS = 8  # the likeliest n-grams of each, under which its region is filed
UNIT = 127 * 2.5  # no part of a vector of length 1 comes near 1

RECORD = np.dtype(
    [
        ("left", "<u2"),
        ("right", "<u2"),
        ("opens", "?", 2),  # whether ink stands close before it, and after it
        ("clarity", "u1"),  # how decided its attributes are
        ("grams", "u1", GRAMS),  # indices of `Labels.grams`
        ("weights", "u1", GRAMS),
        ("vector", "i1", SUBSPACE),
    ]
)
