"""Pictures and lines of text that explain an episode or a model."""
