"""Run the named benchmarks, or all of them, and print the tables of docs/benchmarks.md."""

import argparse
import subprocess
import sys
from pathlib import Path

from benchmarks.catalogue import BENCHMARKS, names_for
from benchmarks.choices import CHOICES
from benchmarks.needs import check_needs
from lstmcore.errors import LstmcoreError


def _parser() -> argparse.ArgumentParser:
    listing = "\n".join(f"  {name:22}{each.summary}" for name, each in BENCHMARKS.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog=f"benchmarks:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="in-use stands for all its parts")
    parser.add_argument(
        "--data", type=Path, metavar="DIR", help="the public data (default: fetch into build/data)"
    )
    add = parser.add_argument_group("for the benchmarks that list them").add_argument
    add("--cases", type=int, nargs="+", metavar="N", help="only these, counted from 1 as printed")
    add("--seed", type=int, metavar="S", help="train with this seed alone")
    add("--cores", type=int, metavar="N", help="train on so many cores")
    add("--set", action="append", dest="settings", metavar="KEY=VALUE", help="change a setting")
    add("--no-peers", action="store_true", help="leave out lstmtraining")
    parser.add_argument("--only", help=argparse.SUPPRESS)
    return parser


def _refuse_idle_options(names: list[str]) -> None:
    given = {
        "--cases": CHOICES.cases,
        "--seed": CHOICES.seed is not None,
        "--cores": CHOICES.cores,
        "--set": CHOICES.settings,
        "--no-peers": CHOICES.no_peers,
    }
    for name in names:
        for option, value in given.items():
            if value and option not in BENCHMARKS[name].options:
                raise LstmcoreError(f"`{name}` does not take {option}; --help lists those that do.")


def main() -> None:
    arguments = _parser().parse_args(namespace=CHOICES)
    names = [arguments.only] if arguments.only else names_for(arguments.names)
    _refuse_idle_options(names)
    check_needs(need for name in names for need in BENCHMARKS[name].needs)
    if len(names) == 1:
        print(f"\n## {names[0]}", flush=True)
        BENCHMARKS[names[0]].run()
        return
    # Each in a process of its own: a child's peak memory starts at that of its parent.
    for name in names:
        command = sys.executable, "-m", "benchmarks", "--only", name, *sys.argv[1:]
        if status := subprocess.call(command):
            sys.exit(status)


try:
    main()
except LstmcoreError as error:
    sys.exit(str(error))
