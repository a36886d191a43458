"""Training: its state, schedule, self-correction and checkpoints."""
