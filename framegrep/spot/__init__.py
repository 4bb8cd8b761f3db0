"""Engines: they find text in a picture, describe it, and score those descriptions against queries."""
