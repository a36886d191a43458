"""Run the named benchmarks, or all of them. They need ../shared and Debian's tesseract-ocr."""

import argparse
import subprocess
import sys

from benchmarks import (
    accuracy,
    checking,
    few_lines,
    in_use,
    interfaces,
    layers,
    pages,
    scaling,
    stock_models,
    throughput,
    transcribing,
)
from benchmarks.common import SHARED

BENCHMARKS = {
    function.__name__.replace("_", "-"): function
    for function in (
        throughput.peers,
        throughput.other_networks,
        layers.layers,
        scaling.serial_share,
        throughput.options,
        accuracy.time_to_accuracy,
        accuracy.precision,
        accuracy.defaults,
        accuracy.minibatches,
        accuracy.workers,
        pages.pages,
        pages.many_pages,
        few_lines.few_lines,
        accuracy.suspects,
        interfaces.recognition,
        interfaces.large_alphabet,
        interfaces.commands,
        checking.check_scaling,
        interfaces.adapters,
        stock_models.stock_models,
        transcribing.transcribe,
    )
}
IN_USE = {f"in-use-{part.__name__}".replace("_", "-"): part for part in in_use.PARTS}
BENCHMARKS |= IN_USE
# These are in others, and run only by name.
PARTS = {
    "transcribe-waits": transcribing.transcribe_waits,
    "transcribe-order": transcribing.transcribe_order,
}


def main() -> None:
    known = BENCHMARKS | PARTS
    listing = "\n".join(f"  {name:22}{function.__doc__}" for name, function in known.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog=f"benchmarks:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="in-use stands for all its parts")
    given = parser.parse_args().names or BENCHMARKS
    names = [each for name in given for each in (IN_USE if name == "in-use" else [name])]
    if unknown := set(names) - set(known):
        parser.error(f"there is no benchmark named {min(unknown)}; --help lists them")
    if not SHARED.is_dir():
        parser.error(f"{SHARED} is missing; it holds the data, the peers and the scorer")
    if len(names) > 1:
        # Each in a process of its own: a child's peak memory starts at that of its parent.
        for name in names:
            if status := subprocess.call([sys.executable, "-m", "benchmarks", name]):
                sys.exit(status)
    else:
        (name,) = names
        print(f"\n## {name}", flush=True)
        known[name]()


main()
