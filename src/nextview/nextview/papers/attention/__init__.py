"""Informative local descriptors and sequential attention within one image, after Paletta, Fritz and Seifert."""
