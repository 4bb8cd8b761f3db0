"""Draws training pictures. Needs no PyTorch, and takes all its randomness from the `Dice` it is given."""
