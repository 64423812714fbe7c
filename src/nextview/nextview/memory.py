"""A step makes many short-lived arrays. Taking new pages from the system for each can double its time."""

import numpy as np


def reuse_pages() -> None:
    """Have glibc keep freed arrays of up to 30 MB for reuse, as it does by itself once one that large is freed."""
    np.empty(30 << 20, np.uint8)
