"""Comparing planners, features and limit rules on the same seeded episodes. `study.evaluate` is the way in."""
