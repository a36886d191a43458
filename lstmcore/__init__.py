"""Train Tesseract LSTM models from line images."""
