"""Pictures and lines of text that explain an episode, a scene or a model."""
