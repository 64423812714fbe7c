"""What a model holds: the taught views, all that is derived from them, and the file that stores both."""
