"""From pictures and meshes to a model. `api` is the way in. Nothing here runs during an episode."""
