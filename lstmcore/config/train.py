"""Settings of the trainer. `training/recipe.py` chooses those that are left unset."""

from typing import Literal

from pydantic import Field

from lstmcore.config.base import Section

# Stage 0 leaves the all-blank phase; stage 1 augments and lets the rate decay. Each round of
# teaching adds one.
STAGES = 2


class TrainSettings(Section):
    """Length, optimiser, regularisation and self-correction of a run."""

    quick: bool = Field(
        default=False,
        description="A first model, soon: what is unset gives a smaller network and a short run",
    )
    epochs: float | None = Field(
        default=None,
        gt=0,
        le=100_000,
        description="Passes over the training lines in all; unset suits the amount of data",
    )
    target_error_rate: float | None = Field(
        default=None, ge=0, le=100, description="Stop early once the training BCER (%) is this low"
    )
    learning_rate: float | None = Field(
        default=None, gt=0, le=1000, description="Peak rate; unset is lower when fine-tuning"
    )
    optimizer: Literal["muon", "adam", "sgd"] = Field(
        default="muon", description="muon (on the LSTM matrices, with Adam elsewhere), adam or sgd"
    )
    momentum: float = Field(default=0.9, ge=0, lt=1, description="Momentum of Adam and SGD")
    adam_beta: float = Field(default=0.99, ge=0, lt=1, description="Decay of Adam's second moment")
    muon_momentum: float = Field(default=0.9, ge=0, lt=1, description="Nesterov momentum of Muon")
    muon_rate_factor: float | None = Field(
        default=None,
        gt=0,
        description="Muon's rate as a multiple of the learning rate; unset suits the run",
    )
    output_rate_factor: float = Field(
        default=3.0, gt=0, description="Adam's rate in the output layer, as such a multiple"
    )
    warmup_steps: int = Field(
        default=50, ge=0, description="Minibatches over which the rate rises to its peak"
    )
    decay_share: float | None = Field(
        default=None,
        ge=0,
        le=1,
        description="Last share of the run, over which the rate falls to 0; unset suits the run",
    )
    weight_decay: float | None = Field(
        default=None, ge=0, le=1, description="Decoupled weight decay; unset suits the run"
    )
    clip_norm: float = Field(
        default=30.0, ge=0, description="Limit on the norm of the mean gradient; 0 is off"
    )
    dropout: float | None = Field(
        default=None, ge=0, lt=1, description="Dropout before the output; unset suits the length"
    )
    augmentation: float | None = Field(
        default=None,
        ge=0,
        le=2,
        description="Strength of the distortions after stage 0; 0 is off, unset suits the length",
    )
    splicing: float | None = Field(
        default=None,
        ge=0,
        le=0.95,
        description="Share of lines that are spliced from pieces of others; unset suits the data",
    )
    robust_loss: bool | None = Field(
        default=None,
        description="Count large errors less, as the text may be wrong; unset is for longer runs",
    )
    finish_on_all_lines: bool | None = Field(
        default=None,
        description="End by training on the held-out share too; unset is for small sets",
    )
    max_change: float | None = Field(
        default=None,
        ge=0,
        description="Limit on the norm of one layer's step; 0 is off, unset suits each layer",
    )
    max_change_global: float | None = Field(
        default=None,
        ge=0,
        description="Limit on the norm of the whole step; 0 is off, unset suits the network",
    )
    precision: Literal["int16", "float32"] = Field(
        default="int16", description="Operands of large products; int16 is faster on x86"
    )
    frame_sampling: float = Field(
        default=0.03,
        ge=0,
        le=1,
        description="Variance that learning from a draw of the frames may add; 0 takes them all",
    )
    transition_error: float = Field(
        default=10.0, ge=0, le=100, description="Training BCER (%) at which stage 0 ends"
    )
    transition_share: float = Field(
        default=0.3, ge=0, le=1, description="Share of the run after which stage 0 ends regardless"
    )
    review_lines: int = Field(default=200, ge=1, description="Lines between reviews of progress")
    error_window: int = Field(
        default=1000, ge=1, le=100_000, description="Lines that the rolling error rates cover"
    )
    validation_lines: int = Field(
        default=400, ge=1, description="Most validation lines that are read during training"
    )
    keep_checkpoints: int = Field(
        default=4, ge=1, le=50, description="Best checkpoints that are kept, compared and averaged"
    )
    checkpoint_seconds: float = Field(
        default=15.0, ge=0, description="Seconds between rolling checkpoints"
    )
    self_correction: bool = Field(
        default=True, description="Roll back, restart or race a sub-trainer when training goes bad"
    )
    per_layer_rates: bool = Field(
        default=True, description="A correction slows only the layers whose updates alternate"
    )
    divergence_margin: float = Field(
        default=50.0, gt=0, description="Points of BCER above the best that cause a rollback"
    )
    stall_lines: int = Field(
        default=8000, ge=1, description="Lines without a new best before a sub-trainer may start"
    )
    stall_margin: float = Field(
        default=1.0,
        ge=0,
        description="A stall needs a BCER this many points above one and a half times the best",
    )
    restart_lines: int = Field(
        default=10_000, ge=1, description="Lines without learning before a restart at a lower rate"
    )
    perfect_sample_delay: int = Field(
        default=0, ge=0, description="Perfectly read lines skipped for each one that is trained on"
    )
    randomly_rotate: bool = Field(default=False, description="Turn half the lines upside down")
    debug_interval: int = Field(
        default=0,
        ge=-1,
        description="Lines between debug texts and pictures; 0 is off, -1 logs each line's texts",
    )
