"""The view-based engine: from one crop's descriptors to a likelihood over objects and viewpoints."""
