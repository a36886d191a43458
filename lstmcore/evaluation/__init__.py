"""Reading lines with a model, and scoring what was read."""
