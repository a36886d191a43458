"""Turning gradients into steps: Muon, Adam, SGD and max-change."""
