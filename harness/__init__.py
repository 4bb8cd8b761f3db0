"""Real servers and cameras on loopback, for tests and benchmarks."""
