import os
import subprocess
from dataclasses import fields

import numpy as np
import pytest

from lstmcore.adapters.flags import parse
from lstmcore.adapters.lstmeval import EvalFlags
from lstmcore.adapters.training_flags import TrainingFlags
from lstmcore.adapters.translation import settings_for
from lstmcore.batching.epochs import EpochPlanner
from lstmcore.batching.minibatches import draw_minibatches
from lstmcore.model.notes import Notes
from lstmcore.network.vgsl import parse_spec
from lstmcore.training.recipe import resolve
from tests.adapters.conftest import ours, stock


def parsed(text):
    return parse("lstmtraining", TrainingFlags, text.split())


def translated(text):
    return settings_for(parsed(f"--traineddata s --train_listfile l {text}"))


def test_tesseracts_syntax():
    flags = parsed(
        "-max_iterations -3 --learning_rate=20e-4 --stop_training --model_output a=b "
        "--convert_to_int=false --randomly_rotate=1 --sequential_training true"
    )
    assert flags == TrainingFlags(
        max_iterations=-3,
        learning_rate=0.002,
        stop_training=True,
        model_output="a=b",
        randomly_rotate=True,
        sequential_training=True,
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--max_iteration 5", "Did you mean --max_iterations?"),
        ("--max_iterations 1e3", "takes a whole number"),
        ("--learning_rate nan", "takes a number"),
        ("--stop_training=yes", "takes true or false"),
        ("--net_spec", "is not followed by a value"),
        ("--stop_training stray", "stray is not a flag"),
        ("--stop_training", "--continue_from is missing"),
        ("--traineddata s", "--train_listfile is missing"),
        ("--traineddata s --train_listfile l --learning_rate -1", "must be above 0"),
        ("--traineddata s --train_listfile l --append_index 5", "needs both"),
        ("--traineddata s --train_listfile nowhere", "nowhere: there is no such"),
    ],
)
def test_bad_arguments_are_explained(arguments, message):
    assert message in ours("lstmtraining", *arguments.split(), status=1)


@pytest.mark.parametrize(
    "flag",
    ["weight_range=0.1", "reset_learning_rate", "debug_float", "convert_to_int", "fonts_dir=x"],
)
def test_a_flag_without_effect_says_why(flag):
    name = flag.partition("=")[0]
    assert f"--{name} has no meaning here: " in ours("lstmtraining", f"--{flag}", status=1)


@pytest.mark.parametrize(
    ("program", "kind"), [("lstmtraining", TrainingFlags), ("lstmeval", EvalFlags)]
)
def test_every_flag_of_the_stock_program_is_accepted(prepared, program, kind):
    names = [line.split()[0] for line in stock(program, "--help").splitlines() if "(type:" in line]
    assert len(names) > 15
    values = parse(program, kind, [f"{name}=1" for name in names])
    assert values.traineddata == values.eval_listfile == "1"


def test_help_lists_every_flag():
    usage = ours("lstmtraining", "--help")
    assert all(f"--{flag.name} (" in usage for flag in fields(TrainingFlags))


def test_flags_reach_the_settings():
    settings = translated(
        "--net_mode 0 --momentum 0.75 --learning_rate 0.001 --adam_beta 0.9 --max_image_MB 7 "
        "--sequential_training --randomly_rotate --perfect_sample_delay 4 --debug_interval -1"
    )
    train = settings.train
    assert (train.optimizer, train.per_layer_rates, train.adam_beta) == ("sgd", False, 0.9)
    assert (train.momentum, train.learning_rate) == (0.75, pytest.approx(0.064))
    assert (train.randomly_rotate, train.perfect_sample_delay, train.debug_interval) == (
        True,
        4,
        -1,
    )
    assert (settings.merge.order, settings.data.cache_mb) == ("sequential", 7)


@pytest.mark.parametrize(("rate", "fine_tuning"), [(0.002, False), (0.0001, True)])
def test_tesstrains_default_rates_give_the_recipe_that_no_flag_gives(rate, fine_tuning):
    network = parse_spec("[1,1,0,8 Lfx8 O1c1]", 5)

    def resolved_rate(flags):
        settings, lines = translated(flags), np.arange(100)
        planner = EpochPlanner(lines, np.full(100, 50), lines * 0, settings.merge, 0, False)
        minibatches = draw_minibatches(planner, 1000, 100, 4)
        return resolve(settings.train, network, Notes(fine_tuning), minibatches).learning_rate

    assert translated("").train.learning_rate is None
    assert resolved_rate(f"--learning_rate {rate}") == pytest.approx(resolved_rate(""))


def test_shims_answer_to_the_two_names(tmp_path):
    folder = tmp_path / "with space"
    for _ in range(2):
        ours("lstmtraining", write_shims=folder)
    for program in ("lstmtraining", "lstmeval"):
        environment = os.environ | {"PATH": str(folder)}
        done = subprocess.run([program, "--help"], env=environment, capture_output=True, text=True)
        assert done.stdout.startswith(f"Usage: lstmcore {program} ")


def test_shims_never_replace_the_real_programs(tmp_path):
    (tmp_path / "lstmeval").write_bytes(b"\x7fELF")
    assert "in the way" in ours("lstmtraining", write_shims=tmp_path, status=1)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"\x7fELF"]
