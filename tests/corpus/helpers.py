"""What the corpus tests share."""

from lstmcore.config.loading import load_settings
from lstmcore.corpus.faults import Fault
from lstmcore.corpus.records import Handling
from lstmcore.corpus.sources import read_lines
from lstmcore.corpus.survey import Survey


def read(*paths, **data):
    """Return the usable lines of sources, and their faults."""
    found = list(read_lines(paths, Handling(**data)))
    faults = [item for item in found if isinstance(item, Fault)]
    return [item for item in found if not isinstance(item, Fault)], faults


def texts(*paths, **data):
    """Return the texts of sources in which nothing is rejected."""
    lines, faults = read(*paths, **data)
    assert [str(fault) for fault in faults if fault.rejected] == []
    return [line.text for line in lines]


def survey(*paths, rendered=(), **overrides):
    values = {key.replace("__", "."): value for key, value in overrides.items()}
    return Survey(load_settings(overrides={"ground_truth": list(paths), **values}), rendered)
