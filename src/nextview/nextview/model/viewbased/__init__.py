"""What the view-based engine derives from the taught views."""
