"""A public name from the manual. The code is in `nextview.io.sources`."""

from nextview.io.sources import read_source

__all__ = ["read_source"]
