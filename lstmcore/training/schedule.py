"""The rate at each step, and what to do after each review. Both are pure functions."""

from dataclasses import dataclass
from statistics import fmean

from lstmcore.config.train import STAGES
from lstmcore.training.history import STARTED_ERROR, EventKind, History, Review
from lstmcore.training.recipe import GLOBAL_HEADROOM, Recipe

RATE_DECAY = 0.5**0.5  # The first reduction after a best; it may spare some layers.
REPEATED_DECAY = 0.5  # Each further rollback to the same best, on all layers.
RESTART_DECAY = 0.1
MAX_RESTARTS = 2
MAX_RETURNS = 6  # After so many returns to one state, the rate is not the cause.
MAX_OVERSHOOT = 2.0  # Steps that max-change has to shorten by more than this mean a bad rate.
COLLAPSE_SHARE = 0.8  # From a poor best, losing this share of what it gained is divergence too.
HARDEST_START = 35.0  # the highest BCER that the distortions of a new stage explain
STALL_FACTOR = 1.5
RACE_MARGIN = 3 / 128
FLAT_LOSS = 0.97  # A loss that stays above this share of what it was is not falling.
# A run goes on, by this share of its planned length each time, while its training CER is above
# UNFINISHED_CER and its loss has fallen to STILL_FALLING over the last 30% of its lines.
EXTENSION_SHARE, MAX_EXTENSIONS = 0.5, 4
UNFINISHED_CER, STILL_FALLING = 20.0, 0.95
EARLIEST_EXTENSION = 0.4  # Before this share of it, every run is still learning.

_RETURNS = ("rollback", "restart", "subtrainer_start")


@dataclass(frozen=True)
class Decision:
    """What to do and why. `factor` lowers the rates, with `per_layer` only those that need it."""

    kind: EventKind
    reason: str
    factor: float = 1.0
    per_layer: bool = False


def rate_share(recipe: Recipe, steps: int, lines: int) -> float:
    """Return the share of the peak rate: up with a learner's steps, down with the run's lines."""
    warmup = min(1.0, (steps + 1) / max(recipe.warmup_steps, 1))
    decay_lines = recipe.decay_share * recipe.lines
    return warmup * (min(1.0, (recipe.lines - lines) / decay_lines) if decay_lines else 1.0)


def is_best(review: Review, best_error: float, recipe: Recipe) -> bool:
    """The rolling error lags, so a best also needs its last steps to have been sound."""
    error = review.errors.bcer
    sound = review.overshoot <= MAX_OVERSHOOT or not recipe.settings.self_correction
    return error < best_error and sound and not _diverged(review, error, recipe)


def decide(history: History, recipe: Recipe, may_race: bool = True) -> list[Decision]:
    """Say what follows from the last review, in the order in which to do it."""
    latest = history.reviews[-1]
    stop = _stop(latest, recipe)
    if latest.subtrainer:
        verdict = _judge_race(history, over=stop is not None)
        return [decision for decision in (verdict, stop) if decision]
    correction = None
    if recipe.settings.self_correction and not stop:
        correction = _correction(history, recipe, may_race)
    decision = stop or correction or _transition(latest, recipe) or _extension(history, recipe)
    return [decision] if decision else []


def _stop(latest: Review, recipe: Recipe) -> Decision | None:
    target = recipe.settings.target_error_rate
    if target is not None and latest.errors.bcer <= target:
        return Decision(
            "stop",
            f"the training BCER of {latest.errors.bcer:.3f}% reached the target of {target:g}% "
            f"after {latest.lines:,} lines",
        )
    if latest.lines >= recipe.lines:
        return Decision("stop", f"all {recipe.lines:,} planned lines were trained")
    return None


def _transition(latest: Review, recipe: Recipe) -> Decision | None:
    settings, error = recipe.settings, latest.errors.bcer
    if latest.stage >= STAGES - 1:
        coming = recipe.course.lessons[latest.stage - (STAGES - 1) :]
        if coming and latest.lines >= coming[0]:
            return Decision("transition", "The untranscribed lines are to be drafted.")
        return None
    if error <= settings.transition_error:
        return Decision("transition", f"The training BCER is down to {error:.2f}%.")
    if latest.lines >= settings.transition_share * recipe.own_lines:
        return Decision(
            "transition", f"The stage has had its share of the run (BCER {error:.2f}%)."
        )
    return None


def _extension(history: History, recipe: Recipe) -> Decision | None:
    """Put off the end, just before the rate would fall, if the network is still learning."""
    latest, extensions = history.reviews[-1], history.count("extension")
    deadline = min((1 - recipe.decay_share) * recipe.lines, recipe.finish_lines)
    is_due = latest.lines < deadline <= latest.lines + 2 * recipe.review_lines
    is_due &= deadline >= EARLIEST_EXTENSION * recipe.lines
    if not (recipe.course.may_go_on and is_due and extensions < MAX_EXTENSIONS):
        return None
    earlier = [review for review in history.reviews if review.lines <= 0.7 * latest.lines]
    is_falling = earlier and latest.errors.loss < STILL_FALLING * earlier[-1].errors.loss
    if latest.errors.cer < UNFINISHED_CER or not is_falling:
        return None
    return Decision("extension", f"The training CER is {latest.errors.cer:.1f}% and still falling.")


def _correction(history: History, recipe: Recipe, may_race: bool) -> Decision | None:
    latest = history.reviews[-1]
    bests = [r for r in history.reviews if r.best and r.errors.bcer < STARTED_ERROR]
    best = bests[-1] if bests else None
    since = best.lines if best else 0
    returns = [e.lines for e in history.events if e.kind in _RETURNS and e.lines >= since]
    if len(returns) >= MAX_RETURNS:
        return None
    if latest.overshoot > MAX_OVERSHOOT:
        return Decision(
            "rollback" if best else "restart",
            f"The learning rate is too high: steps were {latest.overshoot:.1f} times "
            "the max-change limit.",
            factor=latest.rate_share / (latest.overshoot * GLOBAL_HEADROOM),
        )
    if best is None:
        return _never_started(history, recipe, returns)
    if _diverged(latest, _usual_error(history, best), recipe):
        return Decision(
            "rollback",
            f"Divergence! BCER rose from {best.errors.bcer:.2f}% to {latest.recent_error:.2f}%.",
            factor=REPEATED_DECAY if returns else RATE_DECAY,
            per_layer=recipe.settings.per_layer_rates and not returns,
        )
    return _stalled(history, recipe, best, returns) if may_race else None


def _usual_error(history: History, best: Review) -> float:
    """A new stage has harder lines, so until it has a best of its own, go by how it began."""
    stage = history.reviews[-1].stage
    if best.stage == stage:
        return best.errors.bcer
    own = min(review.recent_error for review in history.reviews if review.stage == stage)
    return max(best.errors.bcer, min(own, HARDEST_START))


def _diverged(review: Review, best_error: float, recipe: Recipe) -> bool:
    margin = min(recipe.settings.divergence_margin, COLLAPSE_SHARE * (100 - best_error))
    return best_error < STARTED_ERROR and review.recent_error > best_error + margin


def _never_started(history: History, recipe: Recipe, returns: list[int]) -> Decision | None:
    """A slow start is not a failed one: restart only if the loss has stopped falling too."""
    now, began = history.reviews[-1].lines, max(returns, default=0)
    patience = recipe.settings.restart_lines * 2 ** len(returns)
    if len(returns) >= MAX_RESTARTS or now - began < patience or recipe.lines - now < patience / 2:
        return None
    losses = [r.errors.loss for r in history.reviews if r.lines >= now - patience / 2]
    half = max(len(losses) // 2, 1)
    if fmean(losses[-half:]) < FLAT_LOSS * fmean(losses[:half]):
        return None
    return Decision("restart", f"Nothing was learnt in {now - began:,} lines.", RESTART_DECAY)


def _stalled(history: History, recipe: Recipe, best: Review, returns: list[int]) -> Decision | None:
    """A plateau is no stall, as the decay will end it, and neither is the rise that augmentation
    brings. So the error has to stay well above the lowest of this stage."""
    settings, latest = recipe.settings, history.reviews[-1]
    patience = settings.stall_lines * 2 ** len(returns)
    if min(latest.lines - max([best.lines, *returns]), recipe.lines - latest.lines) < patience:
        return None
    settled = max(
        (e.lines + settings.error_window for e in history.events if e.kind == "transition"),
        default=0,
    )
    reviews = [r for r in history.reviews if r.lines >= settled and not r.subtrainer]
    if not reviews:
        return None
    lowest = min(review.errors.bcer for review in reviews)
    lately = min(r.errors.bcer for r in reviews if r.lines >= latest.lines - patience / 2)
    if lately <= STALL_FACTOR * lowest + settings.stall_margin:
        return None
    return Decision(
        "subtrainer_start",
        f"Training has stalled at a BCER of {latest.errors.bcer:.2f}%, "
        f"{latest.lines - best.lines:,} lines after the best of {best.errors.bcer:.2f}%.",
        factor=RATE_DECAY,
        per_layer=settings.per_layer_rates,
    )


def _judge_race(history: History, over: bool) -> Decision | None:
    """The sub-trainer wins with a new best, or by being ahead when it has caught up."""
    latest = history.reviews[-1]
    main = next(review for review in reversed(history.reviews) if not review.subtrainer)
    scores = f"a BCER of {latest.errors.bcer:.2f}% against {main.errors.bcer:.2f}%"
    if latest.errors.bcer * (1 + RACE_MARGIN) > main.errors.bcer:
        return Decision("subtrainer_loss", f"The sub-trainer is dropped, with {scores}.")
    if over or latest.best or latest.training_iteration >= main.training_iteration:
        return Decision(
            "subtrainer_win",
            f"Sub trainer wins at iteration {latest.training_iteration}, with {scores}.",
        )
    return None
