"""The recipe, the records and the schedule, on made-up histories."""

from dataclasses import replace

import numpy as np
import pytest

from lstmcore.batching.minibatches import Minibatches
from lstmcore.config.train import TrainSettings
from lstmcore.errors import LstmcoreError
from lstmcore.model.notes import Notes
from lstmcore.network.vgsl import parse_spec
from lstmcore.training import recipe as recipes
from lstmcore.training.history import Errors, Event, History, LineErrors, Review, error_rows
from lstmcore.training.schedule import MAX_RETURNS, decide, is_best, rate_share

NETWORK = parse_spec("[1,12,0,1 Ct3,3,4 Mp3,3 Lfys8 Lfx8 O1c1]", 10)
LINES = 80_000


def recipe(notes=None, **settings):
    plan = Minibatches(np.empty(0), np.arange(0, LINES + 1, 16), 4000, 16, 4, {})
    return recipes.resolve(TrainSettings(**settings), NETWORK, notes or Notes(), plan)


def review(lines, bcer, loss=1.0, **changes):
    errors = Errors(loss, 1.2344, 2, bcer, 30.5, bcer, bcer, 0.1)
    plain = Review(lines, 0, 0, False, lines, lines, lines, 0.1, errors, bcer, 1.0, 1.0)
    return replace(plain, **changes)


def replay(errors, losses=None, **settings):
    """Review every 200 lines, and return the history and all decisions but the transition."""
    history, rules, decisions, stage = History(), recipe(**settings), [], 0
    for number, bcer in enumerate(errors, 1):
        point = review(200 * number, bcer, losses[number - 1] if losses else 1.0, stage=stage)
        history.add(replace(point, best=is_best(point, history.records.best_error, rules)))
        for decision in decide(history, rules):
            history.events.append(Event(point.lines, decision.kind, decision.reason))
            stage += decision.kind == "transition"
            decisions += [decision] * (decision.kind != "transition")
    return history, decisions


def test_the_length_suits_the_data_unless_it_is_given():
    def lines(count, defaults=recipes.FROM_SCRATCH, **settings):
        return recipes.budget(TrainSettings(**settings), count, defaults)

    assert lines(50) < lines(1000) < lines(4000) < lines(100_000)
    assert lines(50) / 50 > lines(4000) / 4000 > lines(100_000) / 100_000
    assert lines(50) > 500 * 16
    assert lines(200, recipes.FINE_TUNING) < lines(200) / 2
    assert lines(200, epochs=2.5) == 500


def test_defaults_adapt_to_fine_tuning_and_a_given_rate_applies():
    tuning = Notes(fine_tuning=True)
    assert recipe(tuning).learning_rate < recipe().learning_rate
    assert (
        recipe(Notes(fine_tuning=True, fresh_layers=True)).learning_rate == recipe().learning_rate
    )
    assert recipe(tuning, learning_rate=0.123).learning_rate == 0.123
    assert recipe(learning_rate=0.123).limits == recipe().limits


def test_new_outputs_are_boosted_only_where_the_run_is_too_slow_for_them():
    notes = Notes(fine_tuning=True, new_codes=[8, 9])
    assert recipe(notes, learning_rate=1e-4).method.boosted_outputs == (8, 9)
    assert recipe(notes, learning_rate=1e-4).method.boost > 1
    assert recipe(notes, learning_rate=1e-2).method.boost == 1


def test_freezing_everything_is_refused():
    with pytest.raises(LstmcoreError, match="Every layer is frozen"):
        recipe(Notes(frozen=[matrix.name for matrix in NETWORK.matrices]))


def test_the_rate_warms_up_holds_and_decays():
    rules = recipe(warmup_steps=10, decay_share=0.5)
    points = [(0, 0), (9, 144), (2500, 40_000), (3750, 60_000), (0, 60_000), (5000, LINES)]
    shares = [rate_share(rules, steps, lines) for steps, lines in points]
    assert shares == pytest.approx([0.1, 1, 1, 0.5, 0.05, 0])


def test_the_log_line_is_tesseracts():
    assert review(300, 12.0, learning_iteration=250, sample_iteration=301).line == (
        "At iteration 250/300/301, mean rms=1.234%, delta=2.000%, BCER train=12.000%, "
        "BWER train=30.500%, skip ratio=0.100%,"
    )


def test_bag_rates_weigh_lines_equally_and_true_rates_by_length():
    short = LineErrors(3, 2, 0.1, 0.2, 1.0, 1.0, 1, 2, 1, 1, skips=1)
    long = LineErrors(1, 18, 0.0, 0.0, 0.0, 0.0, 0, 18, 0, 3)
    assert Errors.over(error_rows([short, long])) == Errors(0.2, 5, 10, 50, 50, 5, 25, 50)


def test_records_of_best_worst_and_improvement_time():
    history, _ = replay([80, 50, 21, 20, 19.9, 18.5, 30, 25, 25, 25, 26, 24])
    records = history.records
    assert (records.best_error, records.best_iteration) == (18.5, 1200)
    assert records.improvement_steps == 1200 - 600
    assert (records.worst_error, records.worst_iteration) == (26, 2200)
    assert not history.add(review(3000, 18.4, best=True)).notable
    assert history.add(review(3200, 17.0, best=True)).notable


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("start", [[100] * 15 + [90, 60, 30, 9], [0.4]])
def test_a_healthy_run_is_left_alone(seed, start):
    """Its error rises when augmentation starts, and stays level until the decay."""
    rng = np.random.default_rng(seed)
    rise = np.linspace(start[-1], start[-1] + 4, 5)
    level = (3 + (start[-1] + 1) * 0.9 ** np.arange(400)) * rng.lognormal(0, 0.15, 400)
    _, decisions = replay([*start, *rise, *level][: LINES // 200])
    assert [decision.kind for decision in decisions] == ["stop"]


def test_a_slow_start_is_waited_for_and_a_dead_one_restarted_twice_at_most():
    _, decisions = replay([100] * 200, losses=[4 * 0.995**n for n in range(200)])
    assert decisions == []
    _, decisions = replay([100] * 399)
    assert [(decision.kind, decision.factor) for decision in decisions] == [("restart", 0.1)] * 2


@pytest.mark.parametrize("best", [5, 70])
def test_rollbacks_begin_per_layer_then_slow_all_and_give_up_in_the_end(best):
    _, decisions = replay([best] + [99] * 20)
    assert [decision.kind for decision in decisions] == ["rollback"] * MAX_RETURNS
    assert [decision.per_layer for decision in decisions[:2]] == [True, False]


def test_self_correction_can_be_turned_off():
    assert replay([5] + [99] * 100, self_correction=False)[1] == []


def test_stage_0_ends_at_its_threshold_or_its_cap():
    assert replay([50, 11, 10, 5])[0].events[0].lines == 600
    assert replay(np.linspace(70, 20, 50), transition_share=0.1)[0].events[0].lines == 8000


@pytest.mark.parametrize(
    ("changes", "verdicts"),
    [
        ({"bcer": 6, "training_iteration": 3000}, []),
        ({"bcer": 4, "training_iteration": 3000, "best": True}, ["subtrainer_win"]),
        ({"bcer": 6}, ["subtrainer_win"]),
        ({"bcer": 19.9, "training_iteration": 3000}, ["subtrainer_loss"]),
    ],
)
def test_a_stall_starts_a_race_that_is_won_or_lost(changes, verdicts):
    history, decisions = replay([5] * 10 + [20] * 31)
    assert [decision.kind for decision in decisions] == ["subtrainer_start"]
    history.add(review(8400, subtrainer=True, stage=1, **changes))
    assert [decision.kind for decision in decide(history, recipe())] == verdicts


def test_only_a_rehearsed_fine_tune_moves_far_from_its_start():
    careful = recipe(Notes(fine_tuning=True))
    notes = Notes(fine_tuning=True, rehearsal=[("a line", "DejaVuSans")])
    assert careful.method.weight_decay == 0 < recipe(notes).method.weight_decay
    assert careful.method.muon_rate_factor < recipe(notes).method.muon_rate_factor
    assert recipe(notes).limits == careful.limits
    assert recipe(notes, muon_rate_factor=2).method.muon_rate_factor == 2


def test_transcriptions_are_distrusted_only_late_and_as_the_rate_falls():
    assert recipe().robust_loss
    assert not recipe(quick=True).robust_loss
    assert not recipe(robust_loss=False).robust_loss
    assert recipe().tolerance(0.4 * LINES) == np.inf > recipe().tolerance(0.6 * LINES)
    assert recipe(decay_share=1).tolerance(0.4 * LINES) == np.inf
    assert recipe(decay_share=0).tolerance(LINES - 1) == np.inf
