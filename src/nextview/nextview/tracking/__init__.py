"""From the poses found in each frame to things in the world: association, evidence and the decision."""
