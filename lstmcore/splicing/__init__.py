"""New training lines, spliced from pieces of the transcribed ones."""
