"""One module for each format of ground truth. `corpus.readers` lists them."""
