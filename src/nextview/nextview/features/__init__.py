"""From an image to descriptors, and nothing else."""
