"""The Python behind the Snakefile."""
