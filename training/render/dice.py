"""The renderer's one source of randomness."""

import math
import random


class Dice(random.Random):
    """Python's generator, which is several times faster than NumPy's for single draws."""

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def log_uniform(self, low: float, high: float) -> float:
        return math.exp(self.uniform(math.log(low), math.log(high)))
