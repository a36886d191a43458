"""A model: network, weights, alphabet and dictionaries, and its HDF5 form."""
