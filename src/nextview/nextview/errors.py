"""The one exception that reports bad input."""


class InputError(ValueError):
    """Something that the user gave cannot be used. The message is one line, and names the cause."""
