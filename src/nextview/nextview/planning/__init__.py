"""Where to look next, and when to stop."""
