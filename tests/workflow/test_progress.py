"""The bar on a terminal and the plain lines elsewhere."""

import io
import logging

import pytest

from lstmcore import progress
from lstmcore.progress import Console, Progress, duration, log_to


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def show(monkeypatch):
    """Report 300 lines in 20 seconds to a stream, and return what a log file got."""

    def to(stream):
        clock = iter([0.0, 10.0, 20.0])
        monkeypatch.setattr("sys.stderr", stream)
        monkeypatch.setattr(progress, "monotonic", lambda: next(clock))
        log = io.StringIO()
        log_to(Console(), logging.StreamHandler(log))
        with Progress("Training", 1000, done=100) as bar:
            bar.advance(100, CER=50.0)
            logging.getLogger("lstmcore.any").info("A message")
            bar.advance(200, CER=1.234)
        return log.getvalue()

    yield to
    log_to()


def test_logs_and_pipes_get_plain_lines(show):
    pipe = io.StringIO()
    expected = "A message\nTraining: 400 of 1,000 lines, 20 lines/s, 0:30 left, CER 1.23\n"
    assert show(pipe) == expected
    assert pipe.getvalue() == expected


def test_a_terminal_gets_a_bar_that_stays_below_messages_and_is_erased(show):
    terminal = Terminal()
    assert "400 of 1,000 lines" in show(terminal)
    early = "Training [##........] 20% 10 lines/s, 1:20 left, CER 50.00"
    late = "Training [####......] 40% 20 lines/s, 0:30 left, CER 1.23"
    drawn = terminal.getvalue().split("\r\x1b[K")
    assert drawn == ["", "Training [#.........] 10%", early, f"A message\n{early}", late, ""]


def test_durations():
    assert [duration(seconds) for seconds in (0, 59.6, 3845)] == ["0:00", "1:00", "1:04:05"]
