"""Ground truth: finding, reading, checking, splitting and storing lines."""
