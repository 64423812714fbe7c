"""A simulated rig and camera that speak what hardware speaks."""
