"""Whole pages: finding their lines, aligning plain text to them, and scoring a model on them."""
