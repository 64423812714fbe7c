"""From one frame to posed objects: propose, refine and score."""
