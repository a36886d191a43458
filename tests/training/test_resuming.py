"""An interrupted run continues to the same bits."""

import signal

import numpy as np
import pytest

from lstmcore.adapters.session import train_lines
from lstmcore.errors import LstmcoreError
from lstmcore.model.notes import Notes
from lstmcore.model.store import load_stored
from lstmcore.training.checkpoint import read_state
from tests.training.toy import Toy, without_one_letter


class Killed(BaseException):
    pass


def kill(*_):
    raise Killed


def train_with_signals(run, after_steps, number, moments):
    taken = after_steps(moments, lambda: signal.raise_signal(number))
    before = signal.signal(number, kill)
    try:
        for _ in moments:
            with pytest.raises(Killed):
                run.train()
        run.train()
        assert signal.getsignal(number) is kill
    finally:
        signal.signal(number, before)
    return taken


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_a_signal_saves_the_state_and_no_step_is_lost(toy, finished, after_steps, number):
    run, total = toy(), finished.history["steps"]
    moments = np.random.default_rng(number).choice(range(1, total), 5, replace=False).tolist()
    assert train_with_signals(run, after_steps, number, moments) == list(range(1, total + 1))
    assert np.array_equal(run.weights, finished.weights)


@pytest.mark.parametrize("damage", ["flip", "truncate"])
@pytest.mark.slow
def test_a_damaged_checkpoint_falls_back_to_the_one_before(
    toy, finished, after_steps, caplog, damage
):
    run = toy(train__checkpoint_seconds=0)
    taken = after_steps([8], kill)
    with pytest.raises(Killed):
        run.train()
    content = bytearray(run.rolling(0).read_bytes())
    content[content.index(read_state(run.rolling(0)).main.moments.first.tobytes()) + 40] ^= 1
    run.rolling(0).write_bytes(content if damage == "flip" else content[:5000])
    run.settings = finished.settings
    assert np.array_equal(run.train().weights, finished.weights)
    assert "last.h5 is damaged. Falling back" in caplog.text
    assert taken[7:9] == [8, 7]


@pytest.mark.slow
def test_a_run_resumes_amid_its_corrections(toy_lines, damaged_start, tmp_path, after_steps):
    changes = damaged_start(without_one_letter) | {"train__stall_lines": 250}
    whole = Toy(toy_lines, tmp_path / "whole", **changes).train()
    assert "subtrainer_win" in whole.events
    run = Toy(toy_lines, tmp_path / "broken", **changes)
    train_with_signals(run, after_steps, signal.SIGTERM, range(25, 115, 5))
    assert run.events == whole.events
    ends = (load_stored(each.stage_file(1)).weights for each in (run, whole))
    assert np.array_equal(*ends)


def test_state_from_other_settings_is_not_resumed(toy, after_steps):
    run, taken = toy(train__epochs=0.2, merge__opening_lines=0), after_steps([], None)
    for key in ("one", "one", "two"):
        run.stage(0, key=key)
    assert taken == [1, 2, 3] * 2


def drive(run, lines, reports, model=None, **options):
    with run.corpus() as corpus:
        return train_lines(
            corpus,
            model or load_stored(run.start),
            Notes(),
            run.settings,
            lines,
            run.folder / "toy_checkpoint",
            lambda trainer, report: reports.append(report) or trainer.save(run.folder / "named.h5"),
            cores=1,
            **options,
        )


def test_a_budget_in_lines_can_be_raised(toy):
    run, reports = toy(), []
    assert 100 <= drive(run, 100, reports).main.sample_iteration < 116
    assert 100 <= drive(run, 100, reports).main.sample_iteration < 116
    assert 300 <= drive(run, 300, reports).main.sample_iteration < 316
    counts = [report.review.sample_iteration for report in reports]
    assert counts == sorted(set(counts))
    (run.folder / "toy_checkpoint").unlink()
    drive(run, 350, reports, resume_from=run.folder / "named.h5")
    assert reports[len(counts)].review.sample_iteration > 300


def test_without_a_budget_the_target_ends_the_run(toy, monkeypatch):
    monkeypatch.setattr("lstmcore.adapters.session.LINES_PLANNED_AHEAD", 150)
    run, reports = toy(train__target_error_rate=20), []
    assert "reached the target of 20%" in drive(run, None, reports).stop_reason
    assert [event.kind for report in reports for event in report.events].count("stop") == 1
    assert reports[-1].review.lines > 300
    assert reports[-1].notable and reports[-1].improvement.startswith("2 Percent improvement time=")


def test_a_checkpoint_of_another_network_is_refused(toy, finished):
    run = toy(network__spec="[1,12,0,1 Ct3,3,8 Mp3,3 Lfys8 O1c1]")
    with pytest.raises(LstmcoreError, match="another network"):
        drive(run, 50, [], resume_from=finished.stage_file(1))
