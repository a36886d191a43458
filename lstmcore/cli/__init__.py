"""The `lstmcore` command: thin, with lazy imports."""
