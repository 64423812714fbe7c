"""The nodes of nextview. Each unpacks a message, calls the core, and packs the reply."""
