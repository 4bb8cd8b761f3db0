"""The recipe for `--model characters`."""
