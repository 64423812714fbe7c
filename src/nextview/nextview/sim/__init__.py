"""The renderer, and simulated scenes and episodes, for tests, demos, training and fitting."""
