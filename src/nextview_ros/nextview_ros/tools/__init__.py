"""Commands that talk to a running graph."""
