"""Simulated scenes, for tests, demos and fitting."""
