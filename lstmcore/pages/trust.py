"""Deciding which placed lines are safe to train on. A wrong label costs more than a lost line."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from lstmcore.pages.finding import LineBox
from lstmcore.pages.placing import MAX_ERROR, Edge, Placement
from lstmcore.pages.symbols import Break, Symbols

MIN_MARGIN = 0.5
MAX_HIDDEN = 4  # So many symbols beside a line may be in its image, unread.
EXACT_EDGE = 3  # symbols, where nothing else confirms an edge
MAX_ERROR_UNCONFIRMED = 0.3
# By the number of unconfirmed edges. Anything shorter may stand elsewhere in the text.
MIN_WEIGHTS = (0, 6, 20)
MAX_BURST = 3.0  # A word of three letters, missing with its space, is more.
BURST_PER_ERROR = 15  # A model that reads the whole page badly may have longer bursts.

MIN_SHARE_IN_ORDER = 0.25
MAX_STEP = 3  # Lines that follow each other in the text are this near in Tesseract's order.
MIN_SHARE_OF_NEWLINES = 0.6

OTHER_PAGE = "the text is not that of this page"
NOT_IN_TEXT = "the text has no such line"
OTHER_WORDS = "the text differs too much from what the model reads"
UNCLEAR_EDGE = "it is unclear where the line begins or ends in the text"
UNCLEAR_HYPHEN = "the line ends inside a word, but the model reads no hyphen"


def is_its_text(placements: dict[int, Placement], readings: Sequence[str], text: Symbols) -> bool:
    """Whether enough lines follow each other both on the page and in the text.

    Another page of the same book shares a running title and some phrases, but not their order.
    """
    in_order = set(placements) if len(placements) == 1 else set()
    for (line, placement), (following, _) in pairwise(placements.items()):
        length = placement.end.place - placement.start.place
        if 0 < following - line <= MAX_STEP and placement.end.gap <= MAX_STEP * length:
            in_order |= {line, following}
    found = symbols_found({line: placements[line] for line in sorted(in_order)})
    return found > MIN_SHARE_IN_ORDER * min(sum(map(len, readings)), len(text))


def symbols_found(placements: dict[int, Placement]) -> float:
    """Count the symbols of the text that are read rightly."""
    return sum((one.end.place - one.start.place) * (1 - one.error) for one in placements.values())


def follows_print(placements: dict[int, Placement]) -> bool:
    """Whether the text breaks its lines where the page does."""
    edges = [edge for one in placements.values() for edge in (one.start, one.end)]
    newlines = sum(edge.kind == Break.NEWLINE for edge in edges)
    return newlines >= MIN_SHARE_OF_NEWLINES * len(edges)


def doubts(
    placements: dict[int, Placement], boxes: Sequence[LineBox], hyphens: bool
) -> dict[int, str | None]:
    """Say for each placed line why it cannot be trusted, or None if it can."""
    usual = median(one.error for one in placements.values())
    max_burst, has_lines = MAX_BURST + BURST_PER_ERROR * usual, follows_print(placements)

    def is_confirmed(line: int, edge: Edge) -> bool:
        if edge.kind == Break.NEWLINE:
            return True
        # Two pieces of one row are a line that Tesseract has cut apart.
        other = edge.neighbour
        return not edge.gap and other is not None and not boxes[line].shares_row(boxes[other])

    def is_clear(edge: Edge) -> bool:
        is_given = has_lines and edge.kind == Break.NEWLINE
        return edge.margin > 0 if is_given else edge.margin >= MIN_MARGIN

    def doubt(line: int, one: Placement) -> str | None:
        edges = (one.start, one.steps[:EXACT_EDGE]), (one.end, one.steps[-EXACT_EDGE:])
        unconfirmed = [(edge, steps) for edge, steps in edges if not is_confirmed(line, edge)]
        limit = MAX_ERROR_UNCONFIRMED if unconfirmed else MAX_ERROR
        if one.error > limit or one.burst > max_burst:
            return OTHER_WORDS
        if not (is_clear(one.start) and is_clear(one.end)):
            return UNCLEAR_EDGE
        if unconfirmed and (has_lines or one.weight < MIN_WEIGHTS[len(unconfirmed)]):
            return UNCLEAR_EDGE
        if any(edge.gap <= MAX_HIDDEN or any(steps) for edge, steps in unconfirmed):
            return UNCLEAR_EDGE
        if hyphens and one.end.kind == Break.IN_WORD and not one.hyphen_is_read:
            return UNCLEAR_HYPHEN
        return None

    return {line: doubt(line, one) for line, one in placements.items()}
