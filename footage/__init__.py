"""Video with known text, rendered for the tests, the benchmarks and the example."""
