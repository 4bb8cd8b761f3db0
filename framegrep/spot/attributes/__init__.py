"""The engine of Ghosh, Gómez, Karatzas and Valveny (2015). docs/engines.md describes it."""

from pathlib import Path

WEIGHTS = Path(__file__).with_name("weights.npz")
