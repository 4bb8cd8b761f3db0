"""The recipes for the built-in detector and reader. See docs/training.md."""
