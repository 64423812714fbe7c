"""The planner node, which owns the episode and serves the Recognize and Teach actions."""
