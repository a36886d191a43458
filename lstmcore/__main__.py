"""`python -m lstmcore` is the `lstmcore` command."""

from lstmcore.cli.main import main

main(prog_name="lstmcore")
