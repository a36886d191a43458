"""A run's folder, as both the workflow and its steps see it."""
