"""`--quick` changes only what the settings leave unset."""

from unittest import mock

import pytest
from click.testing import CliRunner

from lstmcore.batching.minibatches import load_minibatches
from lstmcore.cli.main import main
from lstmcore.config.network import DEFAULT_SPEC, QUICK_SPEC
from lstmcore.config.train import TrainSettings
from lstmcore.model.notes import Notes
from lstmcore.model.store import load_stored, read_notes
from lstmcore.network.vgsl import parse_spec
from lstmcore.training import recipe
from tests.training.toy import SETTINGS

UNSET = dict.fromkeys(("network__spec", "train__epochs", "merge__minibatch_size"))


def planned(toy):
    network, minibatches = load_stored(toy.start).network, load_minibatches(toy.plan)
    return (
        network,
        minibatches,
        recipe.resolve(toy.settings.train, network, read_notes(toy.start), minibatches),
    )


def test_a_quick_run_has_a_small_network_few_lines_and_a_high_rate(toy):
    network, minibatches, quick = planned(toy(train__quick=True, **UNSET))
    usual_network, _, usual = planned(toy(**UNSET))
    assert network == parse_spec(QUICK_SPEC, network.classes)
    assert network.size < usual_network.size / 3
    assert minibatches.full_size == 16
    assert 5000 < quick.lines < usual.lines / 2
    assert quick.learning_rate > usual.learning_rate
    assert quick.decay_share > usual.decay_share


def test_given_settings_win(toy):
    given = {
        "train__learning_rate": 0.004,
        "train__decay_share": 0.3,
        "merge__minibatch_size": "1:8",
    }
    network, minibatches, quick = planned(toy(train__quick=True, **given))
    assert network == parse_spec(SETTINGS["network.spec"], network.classes)
    assert (quick.learning_rate, quick.decay_share, minibatches.full_size) == (0.004, 0.3, 8)
    assert quick.lines == pytest.approx(
        SETTINGS["train.epochs"] * minibatches.lines_per_epoch, abs=8
    )


@pytest.mark.parametrize("count", [10, 200, 3700, 1_000_000])
@pytest.mark.parametrize("fine_tuning", [False, True])
def test_a_quick_run_is_the_shorter_at_every_size(count, fine_tuning):
    quick, usual = (
        recipe.budget(
            TrainSettings(quick=q), count, recipe.defaults_for(Notes(fine_tuning=fine_tuning), q)
        )
        for q in (True, False)
    )
    assert quick < 0.8 * usual


def test_the_same_lines_fit_the_quick_and_the_default_network():
    quick, usual = (parse_spec(spec, 9) for spec in (QUICK_SPEC, DEFAULT_SPEC))
    assert (quick.input, quick.x_reduction) == (usual.input, usual.x_reduction)


@pytest.mark.parametrize(
    ("arguments", "quick"),
    [([], False), (["--quick"], True), (["--set", "train.quick=true"], True)],
)
def test_the_flag_is_the_setting(arguments, quick):
    with mock.patch("lstmcore.workflow.launching.train") as train:
        assert CliRunner().invoke(main, ["train", "lines", *arguments]).exit_code == 0
    assert train.call_args.args[0].train.quick is quick
