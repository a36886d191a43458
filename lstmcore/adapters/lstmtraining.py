"""`lstmtraining`: choosing among its modes. Each imports only what it needs."""

from collections.abc import Sequence
from pathlib import Path

from lstmcore.adapters.flags import parse, require, say, say_unused
from lstmcore.adapters.shims import write_shims
from lstmcore.adapters.training_flags import TrainingFlags


def main(arguments: Sequence[str]) -> None:
    """Do what Tesseract's program does with these arguments."""
    flags = parse("lstmtraining", TrainingFlags, arguments)
    if flags is None:
        return
    _tell_of_unused(flags)
    if flags.write_shims:
        write_shims(Path(flags.write_shims))
        say(f"Wrote lstmtraining and lstmeval to {flags.write_shims}. Put it first on PATH.")
    elif flags.debug_network:
        _describe_weights(flags)
    elif flags.stop_training:
        _write_model(flags)
    else:
        require(flags, "traineddata", "train_listfile", "model_output")
        from lstmcore.adapters.training import train

        train(flags)


def _write_model(flags: TrainingFlags) -> None:
    require(flags, "continue_from", "traineddata", "model_output")
    from lstmcore.adapters.models import load_with_starter
    from lstmcore.tessformat.traineddata import write_traineddata

    model = load_with_starter(Path(flags.continue_from), Path(flags.traineddata))
    write_traineddata(Path(flags.model_output), model.to_int8() if flags.convert_to_int else model)
    say(f"Wrote {flags.model_output}.")


def _describe_weights(flags: TrainingFlags) -> None:
    require(flags, "continue_from")
    from lstmcore.tessformat.loading import load_model
    from lstmcore.training.debug import weight_statistics

    model = load_model(flags.continue_from, flags.old_traineddata or flags.traineddata or None)
    for line in weight_statistics(model.network, model.weights):
        say(line)


def _tell_of_unused(flags: TrainingFlags) -> None:
    if flags.weight_range is not None:
        say_unused("weight_range", "initial weights are scaled to the size of each layer")
    if flags.reset_learning_rate:
        say_unused("reset_learning_rate", "--learning_rate always applies")
    if flags.debug_float:
        say_unused("debug_float", "a gradient that is not finite is always refused and counted")
    if flags.convert_to_int and not flags.stop_training:
        say_unused("convert_to_int", "it applies only with --stop_training")
    if flags.old_traineddata and not flags.continue_from:
        say_unused("old_traineddata", "it applies only with --continue_from")
    if flags.net_spec and flags.continue_from and flags.append_index < 0:
        say_unused("net_spec", "without --append_index, the layers are those of --continue_from")
