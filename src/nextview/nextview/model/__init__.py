"""Taught objects, their projection into a camera, and the model that holds them."""
