"""The numbers of a run: what the settings leave unset is chosen here."""

import math
from dataclasses import dataclass, replace
from typing import Any

from lstmcore.batching.minibatches import Course, Minibatches
from lstmcore.config.train import TrainSettings
from lstmcore.errors import LstmcoreError
from lstmcore.model.notes import Notes
from lstmcore.network.network import Matrix, Network
from lstmcore.optim.max_change import Limits
from lstmcore.optim.optimiser import Method, muon_blocks


@dataclass(frozen=True)
class Defaults:
    """What differs between training from scratch and fine-tuning.

    A corpus of REFERENCE_LINES gets `epochs`. The lines to train on grow as the corpus to the
    power of `growth`, so that a small corpus gets more epochs and a large one fewer. A `warm`
    network reads from the start, so its lines are augmented from the first step. `coherence` is
    that of `Splicer.splice`, and `harshness` that of `rescan`.
    """

    epochs: float
    growth: float
    rate_share: float
    weight_decay: float
    dropout: float
    augmentation: float
    muon_rate_factor: float = 3.7
    decay_share: float = 0.5
    splicing: float = 0.75
    coherence: float = 0.0
    harshness: float = 1.0
    warm: bool = False


FROM_SCRATCH = Defaults(
    epochs=30, growth=0.31, rate_share=1.0, weight_decay=0.06, dropout=0.3, augmentation=1.4
)
# A fine-tune lies between these two, by the CER of its start model on the training lines.
FINE_TUNING = Defaults(
    epochs=8.4,
    growth=0.45,
    rate_share=0.25,
    weight_decay=0,
    dropout=0.16,
    augmentation=1.2,
    splicing=0.6,
    coherence=0.7,
    harshness=0.4,
    warm=True,
)
FAR_FINE_TUNING = replace(
    FINE_TUNING, epochs=9.2, rate_share=0.6, dropout=0.24, augmentation=1.4, harshness=1.0
)
NEAR_AND_FAR_CER = (10, 45)
# A stock model's weights are large and slow to change. Where rehearsal keeps what it knew, they can
# be shrunk and moved further.
REHEARSED_MUON_RATE_FACTOR, REHEARSED_WEIGHT_DECAY = 10.0, 0.25
# A quick run is too short to overfit, and gains from a high rate that falls for most of it.
QUICK_FROM_SCRATCH = replace(
    FROM_SCRATCH, epochs=3.0, growth=0.1, rate_share=1.8, decay_share=0.8, splicing=0, harshness=0
)
QUICK_FINE_TUNING = replace(
    FINE_TUNING, epochs=1.1, growth=0.3, rate_share=0.5, decay_share=0.8, splicing=0, harshness=0
)
REFERENCE_LINES = 3700
MIN_EPOCHS = 3
MAX_LINES = 1_000_000_000

# Peak rates from scratch at REFERENCE_MINIBATCH lines, and their growth with the minibatch.
RATES = {"muon": 0.015, "adam": 0.005, "sgd": 0.02}
REFERENCE_MINIBATCH = 16
RATE_GROWTH = 0.5
MAX_WARMUP_SHARE = 0.1

# Dropout and augmentation pay only when lines are seen again and again. Between these numbers of
# epochs they rise from LEAST_REGULARISATION of their defaults to all of it.
REGULARISED_EPOCHS = (2, 10)
LEAST_REGULARISATION = 0.15

# A healthy step at the default rate, as measured: each singular value of a Muon block is about
# MUON_STEP times Muon's rate, and each other weight moves by about ADAM_STEP times the rate.
# Max-change allows these multiples of it.
MUON_STEP = 0.85
ADAM_STEP = 0.25
COMPONENT_HEADROOM = 3.0
GLOBAL_HEADROOM = 2.0

# At a fine-tuning rate, the outputs of new characters would not catch up within the run. They
# step faster, so that rate x steps reaches NEW_OUTPUT_TRAVEL.
NEW_OUTPUT_TRAVEL = 2.0
MAX_NEW_OUTPUT_BOOST = 30.0

MAX_REVIEWS = 1000

# Splicing and harsher scans fall from all to nothing between these numbers of training lines.
SCARCE_SETS = (300, 2000)

# From so many epochs on, a network would learn the transcriptions' errors, so the loss is robust.
ROBUST_EPOCHS = 5
# In this last share of such a run, and only as the rate falls, a stretch of a line with more than
# about DISTRUSTED_CHARACTERS errors is put down to its transcription.
DISTRUSTING_SHARE, DISTRUSTED_CHARACTERS = 0.5, 3.0

# Up to so many lines, a run ends on all of them, from this share of its length on.
SMALL_SET, FINISH_FROM = 1000, 0.65
# The averaged weights forget within about this share of the run.
AVERAGED_SHARE = 0.05
# A round of teaching is as long as so many passes over the untranscribed lines, within bounds.
LESSON_PASSES, LESSON_LINES = 5, (1000, 18_000)


@dataclass(frozen=True)
class Recipe:
    """The train settings with nothing left open, for one network and one plan."""

    settings: TrainSettings
    matrices: tuple[Matrix, ...]
    method: Method
    limits: Limits
    learning_rate: float
    decay_share: float
    dropout: float
    augmentation: float
    splicing: float
    coherence: float
    harshness: float
    robust_loss: bool
    warm: bool
    course: Course
    lines: int
    warmup_steps: int
    review_lines: int

    @property
    def own_lines(self) -> int:
        """The length of the run before any teaching."""
        return self.course.lessons[0] if self.course.lessons else self.lines

    @property
    def finish_lines(self) -> float:
        """The lines after which the validation lines join the training."""
        return FINISH_FROM * self.lines if self.course.finishes else math.inf

    def tolerance(self, lines: int) -> float:
        """Return how many errors in a row are still learnt from, after so many lines."""
        is_late = lines > (1 - min(self.decay_share, DISTRUSTING_SHARE)) * self.lines
        return DISTRUSTED_CHARACTERS if is_late else math.inf

    def summary(self) -> dict[str, Any]:
        return {
            "optimizer": self.method.name,
            "learning_rate": self.learning_rate,
            "warmup_steps": self.warmup_steps,
            "weight_decay": self.method.weight_decay,
            "dropout": self.dropout,
            "augmentation": self.augmentation,
            "splicing": self.splicing,
            "max_change": self.limits.components,
            "max_change_global": self.limits.overall,
        }


def defaults_for(notes: Notes, quick: bool = False) -> Defaults:
    """Choose by the notes of start.h5. Appended layers have everything to learn."""
    trained = notes.fine_tuning and not notes.fresh_layers
    if quick:
        return QUICK_FINE_TUNING if trained else QUICK_FROM_SCRATCH
    if not trained:
        return FROM_SCRATCH
    # In whole points, so that a rounding error of the processor hardly changes the recipe.
    distance = _rise(round(notes.start_cer or 0), *NEAR_AND_FAR_CER)
    near, far = vars(FINE_TUNING), vars(FAR_FINE_TUNING)
    between = {n: near[n] + distance * (far[n] - near[n]) for n in near if near[n] != far[n]}
    if notes.rehearsal:
        between["muon_rate_factor"] = REHEARSED_MUON_RATE_FACTOR
        between["weight_decay"] = REHEARSED_WEIGHT_DECAY
    return replace(FINE_TUNING, **between)


def budget(settings: TrainSettings, lines_per_epoch: int, defaults: Defaults) -> int:
    """Count the lines of the whole run."""
    suited = defaults.epochs * (lines_per_epoch / REFERENCE_LINES) ** (defaults.growth - 1)
    epochs = _given(settings.epochs, suited if settings.quick else max(MIN_EPOCHS, round(suited)))
    return max(1, round(epochs * lines_per_epoch))


def lesson_lines(untranscribed: int) -> int:
    """Count the lines of one round of teaching."""
    least, most = LESSON_LINES
    return min(max(LESSON_PASSES * untranscribed, least), most) if untranscribed else 0


def default_rate(optimizer: str, minibatch: int, defaults: Defaults) -> float:
    """Return the peak rate for full minibatches of so many lines."""
    return RATES[optimizer] * _growth(minibatch) * defaults.rate_share


def _growth(minibatch: int) -> float:
    return (minibatch / REFERENCE_MINIBATCH) ** RATE_GROWTH


def resolve(
    settings: TrainSettings, network: Network, notes: Notes, minibatches: Minibatches
) -> Recipe:
    """Fill in what `settings` leave unset."""
    defaults = defaults_for(notes, settings.quick)
    matrices = tuple(m for m in network.matrices if m.name not in notes.frozen)
    if not matrices:
        raise LstmcoreError(
            "Every layer is frozen, so nothing can be trained. Freeze fewer layers."
        )
    method = Method(
        name=settings.optimizer,
        momentum=settings.momentum,
        adam_beta=settings.adam_beta,
        muon_momentum=settings.muon_momentum,
        muon_rate_factor=_given(settings.muon_rate_factor, defaults.muon_rate_factor),
        output_rate_factor=settings.output_rate_factor,
        weight_decay=_given(settings.weight_decay, defaults.weight_decay),
        clip_norm=settings.clip_norm,
        gradient_scale=1 / minibatches.full_size,
    )
    rate = _given(
        settings.learning_rate, default_rate(method.name, minibatches.full_size, defaults)
    )
    if notes.new_codes and matrices[-1].is_output:
        travel = rate * method.output_rate_factor * len(minibatches)
        boost = min(max(NEW_OUTPUT_TRAVEL / travel, 1), MAX_NEW_OUTPUT_BOOST)
        method = replace(method, boosted_outputs=tuple(notes.new_codes), boost=boost)
    lines = minibatches.lines_before(len(minibatches))
    epochs = lines / minibatches.lines_per_epoch
    regularisation = _regularisation(epochs)
    many = _rise(math.log(minibatches.lines_per_epoch), *map(math.log, SCARCE_SETS))
    scarcity = (1 - many) * _rise(epochs, *REGULARISED_EPOCHS)
    return Recipe(
        settings=settings,
        matrices=matrices,
        method=method,
        limits=_limits(settings, matrices, method, max(_growth(minibatches.full_size), 1)),
        learning_rate=rate,
        decay_share=_given(settings.decay_share, defaults.decay_share),
        dropout=_given(settings.dropout, defaults.dropout * regularisation),
        augmentation=_given(settings.augmentation, defaults.augmentation * regularisation),
        splicing=_given(settings.splicing, defaults.splicing * scarcity),
        coherence=defaults.coherence,
        harshness=defaults.harshness * scarcity,
        robust_loss=_given(settings.robust_loss, epochs >= ROBUST_EPOCHS and not settings.quick),
        warm=defaults.warm,
        course=minibatches.course,
        lines=lines,
        warmup_steps=min(settings.warmup_steps, int(MAX_WARMUP_SHARE * len(minibatches))),
        review_lines=max(settings.review_lines, lines // MAX_REVIEWS),
    )


def _given[Value](setting: Value | None, otherwise: Value) -> Value:
    return otherwise if setting is None else setting


def _regularisation(epochs: float) -> float:
    return LEAST_REGULARISATION + (1 - LEAST_REGULARISATION) * _rise(epochs, *REGULARISED_EPOCHS)


def _rise(value: float, low: float, high: float) -> float:
    """Go from 0 at `low` to 1 at `high`."""
    return min(max((value - low) / (high - low), 0), 1)


def _limits(
    settings: TrainSettings, matrices: tuple[Matrix, ...], method: Method, growth: float
) -> Limits:
    """The limits follow the rate from scratch, not the given one: they have to catch a bad one."""
    factor = _given(settings.muon_rate_factor, FROM_SCRATCH.muon_rate_factor)
    method = replace(method, muon_rate_factor=factor)
    healthy = {matrix.name: growth * _healthy_step(matrix, method) for matrix in matrices}
    return Limits(
        {
            name: _given(settings.max_change, COMPONENT_HEADROOM * norm)
            for name, norm in healthy.items()
        },
        _given(settings.max_change_global, GLOBAL_HEADROOM * math.hypot(*healthy.values())),
    )


def _healthy_step(matrix: Matrix, method: Method) -> float:
    blocks = muon_blocks(matrix, method)
    singular_values = sum(min(rows, matrix.outputs) for rows in blocks)
    other_weights = matrix.size - sum(blocks) * matrix.outputs
    rate = RATES["adam" if method.name == "adam" else "muon"]
    adam_rate = rate * (method.output_rate_factor if matrix.is_output else 1)
    return math.hypot(
        rate * method.muon_rate_factor * MUON_STEP * math.sqrt(singular_values),
        adam_rate * ADAM_STEP * math.sqrt(other_weights),
    )
