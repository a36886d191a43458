"""From the probabilities of a line to its characters, as Tesseract's beam search finds them."""
