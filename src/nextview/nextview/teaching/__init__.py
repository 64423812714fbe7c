"""From labelled pictures to a model's knowledge. Nothing here runs during an episode."""
