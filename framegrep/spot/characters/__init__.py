"""The engine of Mishra, Alahari and Jawahar (2013). docs/engines.md describes it."""

from pathlib import Path

WEIGHTS = Path(__file__).with_name("weights.npz")
