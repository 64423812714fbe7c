"""The view-based engine: from each view's likelihood to a belief about one object."""
