"""Runs the benchmark suites. `scripts/bench` builds the programs and starts the server for it."""
