"""Text: normalising, reordering, the alphabet, its codes and the word graphs."""
