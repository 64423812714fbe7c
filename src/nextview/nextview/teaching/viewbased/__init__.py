"""The view-based engine: from the taught views to its features, look-alikes and calibration."""
