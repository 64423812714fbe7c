"""The view-based engine's features, which compare a crop with each taught view."""
