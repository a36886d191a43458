"""The scores of whole pages in words."""

from collections.abc import Iterator

from lstmcore.corpus.faults import counted
from lstmcore.documents import Document

HEADINGS = ("CER", "within lines", "missed lines", "spurious lines")


def cells(score: Document) -> list[str]:
    """Give a rate and its three parts, under HEADINGS."""

    def share(count: str) -> str:
        return f"{100 * score[count] / max(score['characters'], 1):.2f}%"

    return [
        share("edits"),
        share("edits_within_lines"),
        f"{share('edits_of_missed_lines')} ({score['missed_lines']:,})",
        f"{share('edits_of_spurious_lines')} ({score['spurious_lines']:,})",
    ]


def advice(scores: Document) -> str:
    """Recommend a segmentation mode for the last model."""
    modes, advised = [*scores["models"].values()][-1], str(scores["recommended_psm"])
    others = ", ".join(
        f"{modes[mode]['cer']:.2f}% with {mode}" for mode in modes if mode != advised
    )
    default = ", its default" * (advised == "3")
    return (
        f"Tesseract finds the lines best with --psm {advised}{default}: "
        f"CER {modes[advised]['cer']:.2f}%, against {others}."
    )


def table(scores: Document) -> Iterator[str]:
    """Tell the scores of one model."""
    (modes,) = scores["models"].values()
    yield (
        f"Character error rate (CER): {scores['cer']:.3f}% on "
        f"{counted(scores['pages'], 'whole page')} with --psm {scores['psm']} "
        f"({scores['edits']:,} errors in {scores['characters']:,} characters)"
    )
    yield ""
    for name, row in [("--psm", HEADINGS), *((mode, cells(modes[mode])) for mode in modes)]:
        yield name.ljust(5) + "".join(cell.rjust(16) for cell in row)
    if len(modes) > 1:
        yield from ("", advice(scores))
