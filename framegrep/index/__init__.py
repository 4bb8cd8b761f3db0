"""The LMDB store, and search over it."""
