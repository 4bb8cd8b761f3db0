"""The recipe for `--model attributes`."""
