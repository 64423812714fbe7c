"""From each view's descriptors to a belief."""
