"""Running plans on threads: gradients for training, probabilities and text for reading."""
