"""From the flags of `lstmtraining` to our settings."""

import math
from pathlib import Path
from typing import Any

from lstmcore.adapters.training_flags import TrainingFlags
from lstmcore.config.loading import load_settings
from lstmcore.config.merge import MergeSettings
from lstmcore.config.settings import Settings
from lstmcore.errors import LstmcoreError
from lstmcore.training.recipe import FINE_TUNING, FROM_SCRATCH, REFERENCE_MINIBATCH, default_rate

ADAPTIVE_MODE, LAYER_RATES_MODE = 128, 64
REVIEW_LINES = 100
ALL_LINES = 10**9

# tesstrain's rates from scratch and from a start model, and lstmtraining's momentum.
SCRATCH_RATE, FINE_TUNING_RATE = 0.002, 0.0001
STOCK_MOMENTUM = 0.5


def settings_for(flags: TrainingFlags) -> Settings:
    """Translate the flags. What they leave open keeps our defaults."""
    _check(flags)
    appends = flags.append_index >= 0
    # Appended layers replace the old outputs, so these need no alphabet.
    starter = flags.old_traineddata or (None if appends else flags.traineddata)
    values: dict[str, Any] = {
        "ground_truth": [Path(flags.train_listfile)],
        "validation_data": [Path(flags.eval_listfile)] if flags.eval_listfile else [],
        "start_model": flags.continue_from or None,
        # The lists are the user's own split, and lstmtraining skips whatever it cannot use.
        "data.keep_overlap": True,
        "data.keep_copies": True,
        "data.max_rejected_share": 1.0,
        # lstmeval never turns light text round, so it is learnt as it is given.
        "data.invert": False,
        "data.cache_mb": flags.max_image_MB,
        "network.spec": flags.net_spec if appends or not flags.continue_from else None,
        "finetune.alphabet_from": Path(flags.traineddata),
        "finetune.starter": Path(starter) if starter else None,
        "finetune.append_index": flags.append_index if appends else None,
        "merge.order": "sequential" if flags.sequential_training else None,
        "train.optimizer": None if flags.net_mode & ADAPTIVE_MODE else "sgd",
        "train.per_layer_rates": bool(flags.net_mode & LAYER_RATES_MODE),
        "train.learning_rate": minibatch_rate(flags),
        "train.momentum": flags.momentum,
        "train.muon_momentum": flags.momentum,
        "train.adam_beta": flags.adam_beta,
        "train.target_error_rate": max(flags.target_error_rate, 0.0),
        "train.perfect_sample_delay": flags.perfect_sample_delay,
        "train.randomly_rotate": flags.randomly_rotate,
        "train.debug_interval": max(flags.debug_interval, -1),
        "train.splicing": 0.0,  # It needs the model that a finished stage leaves.
        "train.review_lines": REVIEW_LINES,
        "train.validation_lines": ALL_LINES,
    }
    return load_settings(
        overrides={key: value for key, value in values.items() if value is not None}
    )


def minibatch_rate(flags: TrainingFlags) -> float | None:
    """Turn a constant rate for single lines into a peak rate for minibatches.

    The power law is the one that takes tesstrain's two defaults to our two.
    """
    if flags.learning_rate is None:
        return None
    if not flags.net_mode & ADAPTIVE_MODE:
        momentum = STOCK_MOMENTUM if flags.momentum is None else flags.momentum
        return flags.learning_rate * REFERENCE_MINIBATCH / (1 - momentum)
    power = math.log(FINE_TUNING.rate_share) / math.log(FINE_TUNING_RATE / SCRATCH_RATE)
    ours = default_rate("muon", MergeSettings().largest_minibatch, FROM_SCRATCH)
    return ours * (flags.learning_rate / SCRATCH_RATE) ** power


def _check(flags: TrainingFlags) -> None:
    if flags.learning_rate is not None and flags.learning_rate <= 0:
        raise LstmcoreError("--learning_rate must be above 0. tesstrain gives 0.002 or 0.0001.")
    if flags.momentum is not None and not 0 <= flags.momentum < 1:
        raise LstmcoreError("--momentum must be at least 0 and below 1.")
    if flags.append_index >= 0 and not (flags.continue_from and flags.net_spec):
        raise LstmcoreError("--append_index needs both --continue_from and --net_spec. Give them.")
