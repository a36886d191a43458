"""`lstmeval`: its flags."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lstmcore.adapters.flags import flag, parse, require, say_unused


@dataclass(frozen=True)
class EvalFlags:
    """The flags of Tesseract's program."""

    model: str = flag("", "A .traineddata file or a checkpoint.")
    traineddata: str = flag("", "The starter file, if --model is a checkpoint of Tesseract's own.")
    eval_listfile: str = flag("", "A list of .lstmf files, or any other source of lines.")
    verbosity: int = flag(1, "0 prints the rates, 1 also the wrong lines, 2 all lines.")
    max_image_MB: int | None = flag(int, "Not needed: only a few images are decoded at a time.")


def main(arguments: Sequence[str]) -> None:
    """Do what Tesseract's program does with these arguments."""
    flags = parse("lstmeval", EvalFlags, arguments)
    if flags is None:
        return
    require(flags, "model", "eval_listfile")
    if flags.max_image_MB is not None:
        say_unused("max_image_MB", "only a few images are decoded at a time")
    from lstmcore.adapters.scoring import print_scores

    print_scores(flags.model, flags.traineddata, Path(flags.eval_listfile), flags.verbosity)
