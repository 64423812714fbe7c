"""The view-based engine's planners, which `nextview.choices` names, and its rule for stopping."""
