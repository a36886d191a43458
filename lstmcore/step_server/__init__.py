"""A server that saves each local job the imports that precede its work."""
