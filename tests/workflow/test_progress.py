"""The bar on a terminal and the plain lines elsewhere."""

import io
import logging

import pytest

from lstmcore import progress
from lstmcore.progress import Console, Progress, duration, log_detail, log_to


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def show(monkeypatch):
    """Report 300 lines in 20 seconds to a stream, and return what a log file got."""

    def to(stream, **options):
        clock = iter([0.0, 10.0, 20.0, 40.0])
        monkeypatch.setattr("sys.stderr", stream)
        monkeypatch.setattr(progress, "monotonic", lambda: next(clock))
        log = io.StringIO()
        log_to(Console(**options), logging.StreamHandler(log))
        with Progress("Training", 1000, done=100) as bar:
            bar.advance(100, "poor")
            logging.getLogger("lstmcore.any").info("A message")
            log_detail("A detail", logging.WARNING)
            bar.advance(200, "good")
            bar.advance(2)
        return log.getvalue()

    yield to
    log_to()


def test_a_pipe_gets_a_plain_line_for_each_new_share_and_a_log_the_details_too(show):
    pipe = io.StringIO()
    logged = show(pipe, prefix="  ")
    assert pipe.getvalue() == "  A message\n  Training: 40% done, 0:30 left, good\n"
    assert all(line in logged for line in ("A detail", "40% done", "400 of 1,000 lines, 20 a"))


def test_a_verbose_console_shows_what_a_log_gets(show):
    pipe = io.StringIO()
    assert show(pipe, verbose=True) == pipe.getvalue()


def test_a_terminal_gets_a_bar_that_stays_below_messages_and_is_erased(show):
    terminal = Terminal()
    assert "40% done" in show(terminal)
    early = "Training [##........] 20%, 1:20 left, poor"
    late = [f"Training [####......] 40%, {left} left, good" for left in ("0:30", "1:29")]
    drawn = terminal.getvalue().split("\r\x1b[K")
    assert drawn == ["", "Training [#.........] 10%", early, f"A message\n{early}", *late, ""]


def test_durations():
    assert [duration(seconds) for seconds in (0, 59.6, 3845)] == ["0:00", "1:00", "1:04:05"]
