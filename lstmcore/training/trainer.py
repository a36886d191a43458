"""The trainer: steps through the plan, reviews its progress, and does what the schedule says."""

import logging
import math
import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from lstmcore.backends.cpu.weighting import weigh_frames
from lstmcore.batching.minibatches import Minibatches
from lstmcore.config.settings import Settings
from lstmcore.config.train import STAGES
from lstmcore.corpus.store import Corpus
from lstmcore.documents import Document
from lstmcore.engine.gradients import Gradients, Outcome, Task
from lstmcore.engine.workers import Workers
from lstmcore.model.model import Model
from lstmcore.model.notes import Notes
from lstmcore.optim.optimiser import Optimiser
from lstmcore.progress import log_detail
from lstmcore.training import schedule
from lstmcore.training.checkpoint import RollingCheckpoint, write_checkpoint
from lstmcore.training.corrections import carry_out
from lstmcore.training.debug import Debugger
from lstmcore.training.feed import Draw, Feed, Visit
from lstmcore.training.history import STARTED_ERROR, Errors, Event, EventKind, Report, Review
from lstmcore.training.lookahead import Lookahead
from lstmcore.training.mixing import Drafts, Mixer
from lstmcore.training.recipe import AVERAGED_SHARE, RATE_GROWTH, resolve
from lstmcore.training.rehearsal import CHECK_LINES, DrawnLines
from lstmcore.training.state import Interval, Learner, TrainerState
from lstmcore.training.tally import tally
from lstmcore.training.validation import Validator

_DRAW_STREAM = 1  # Keeps these random numbers apart from those that plan the epochs.
_PLANNED_EVENTS = ("transition", "extension", "finishing", "stop")

# Only the 8-bit file clamps its inputs. That loses detail, so it takes more lines to learn.
CLAMPED_SHARE = 0.6


@dataclass(frozen=True)
class TrainingInputs:
    """What stays the same throughout a run. `notes` are start.h5's; `key` is the files' id.

    A run that is `open_ended` does not stop at the end of its plan; it waits for a longer one.
    """

    corpus: Corpus
    model: Model
    notes: Notes
    minibatches: Minibatches
    settings: Settings
    key: str
    open_ended: bool = False
    drafts: Drafts | None = None


class Trainer:
    """Advances `state`, which is all that a checkpoint has to hold."""

    def __init__(
        self,
        inputs: TrainingInputs,
        state: TrainerState,
        workers: Workers,
        debug_folder: Path | None = None,
    ) -> None:
        self.inputs, self.state, self._workers = inputs, state, workers
        self.recipe = recipe = resolve(
            inputs.settings.train, inputs.model.network, inputs.notes, inputs.minibatches
        )
        self.optimiser = Optimiser(recipe.matrices, recipe.method, recipe.limits, workers.map)
        invert, rehearsal = inputs.settings.data.invert, inputs.notes.rehearsal[CHECK_LINES:]
        self._feed = Feed(inputs.corpus, inputs.model, invert, True, DrawnLines(rehearsal))
        self._lookahead = Lookahead(self._feed.prepare)
        self._debugger = Debugger(self._feed, inputs.model, recipe.settings, debug_folder)
        self._mixer = Mixer(self._feed, inputs.model, recipe, inputs.drafts, workers)
        self._extension_steps = math.ceil(schedule.EXTENSION_SHARE * len(inputs.minibatches))
        for _ in range(state.history.count("extension")):
            self.extend()
        self._clock = time.monotonic()

    @property
    def lines_drawn(self) -> int:
        return self.inputs.minibatches.lines_before(self.state.step)

    def lines_rehearsed(self, step: int) -> int:
        """Count the rehearsal lines of the minibatches before this one. They fill whole tasks."""
        notes, minibatches = self.inputs.notes, self.inputs.minibatches
        due = notes.keeping * minibatches.lines_before(step) if notes.rehearsal else 0
        return int(due - due % minibatches.lines_per_task)

    @cached_property
    def validator(self) -> Validator:
        lines = Feed(self.inputs.corpus, self.inputs.model, self.inputs.settings.data.invert)
        return Validator(lines, self._engine(dropout=0.0), self.recipe.settings.validation_lines)

    def validate(self) -> Errors:
        """Score the current weights on the validation lines."""
        return self.validator.score(self.state.learner.weights)

    def model(self) -> Model:
        """Return the model with a copy of the current weights."""
        learner = self.state.learner
        return replace(
            self.inputs.model,
            weights=learner.weights.copy(),
            quantised=None,
            training_iteration=learner.training_iteration,
        )

    def save(self, path: Path, full: bool = False, history: Document | None = None) -> None:
        """Write a checkpoint. A light one can be continued too, but holds only one learner."""
        state = self.state if full else self.state.light()
        notes = replace(self.inputs.notes, history=history or {})
        write_checkpoint(path, self.model(), notes, state, self.inputs.key)

    def train(
        self,
        rolling: RollingCheckpoint,
        on_review: Callable[[Trainer, Report], None],
        last_stage: int = STAGES - 1,
    ) -> None:
        """Train until the schedule stops the run or leaves `last_stage`."""
        state = self.state
        with rolling.saving(self.save) as tick:
            while not state.stop_reason and state.stage <= last_stage:
                if state.step >= (steps := len(self.inputs.minibatches)):
                    break
                self.step(look_ahead=self._workers.cores > 1 and state.step + 1 < steps)
                if state.step == steps:
                    due = not self.inputs.open_ended
                else:
                    due = state.interval.lines >= self.recipe.review_lines
                if due:
                    on_review(self, self.review())
                tick()

    def step(self, look_ahead: bool = False) -> None:
        """Train the current learner on the next minibatch."""
        state, learner = self.state, self.state.learner
        share = schedule.rate_share(self.recipe, learner.moments.steps, self.lines_drawn)
        phase, following = (state.stage, state.measured is None), state.step + 1
        draws = self._lookahead.take((state.step, phase)) or self.draws(state.step)
        chores = self._chores(following, phase) if look_ahead else []
        gradient, visits = self.gradient(learner.weights, draws, chores)
        own = len(self.inputs.minibatches[state.step])
        draws, visits = draws[:own], visits[:own]  # Rehearsal counts in no error rate.
        self._debugger.show(learner, draws, visits)
        tally(state, draws, visits, self.recipe.settings.error_window)
        if gradient is not None:
            if (fill := len(draws) / self.inputs.minibatches.full_size) < 1:
                # A small minibatch gives the mean of its own lines, at the rate that suits it.
                gradient *= np.float32(1 / fill)
                share *= fill**RATE_GROWTH
            rates = self.rates(learner, share)
            update = self.optimiser.update(learner.weights, learner.moments, gradient, rates)
            state.max_change.record(update.restraint if update else None)
            state.interval.steps += 1
            state.interval.rate_share += share
            state.interval.overshoot += update.overshoot if update else 1.0
            if update and update.restraint.acted:
                self._debugger.show_restraint(update.restraint)
        state.step += 1
        self._average()
        before, self._clock = self._clock, time.monotonic()
        state.seconds += self._clock - before

    def extend(self) -> None:
        """Make the run longer. Its last minibatches come again, under other distortions."""
        minibatches = self.inputs.minibatches.with_last_again(self._extension_steps)
        self.inputs = replace(self.inputs, minibatches=minibatches)
        self.recipe = replace(self.recipe, lines=len(minibatches.lines))

    def draws(self, step: int) -> list[Draw]:
        """Decide all that is random about a minibatch, from the seed and the step alone."""
        settings, lines = self.recipe.settings, self.inputs.minibatches[step]
        rng = np.random.default_rng([self.inputs.settings.seed, step, _DRAW_STREAM])
        rehearsed = sorted(self._rehearsed(step), key=lambda line: self._feed.truth(line).width)
        own, lines = len(lines), [*lines, *rehearsed]
        minibatch_seed, *seeds = rng.integers(2**31, size=len(lines) + 1).tolist()
        turned = (rng.random(len(lines)) < 0.5).tolist()
        clamped = (rng.random(len(lines)) < CLAMPED_SHARE).tolist()
        negative_chances = rng.random(len(lines)).tolist()
        first = self.inputs.minibatches.lines_before(step)
        augmented = self.state.stage or self.recipe.warm
        draws = [
            Draw(
                line,
                self._feed.truth(line),
                seeds[place],
                minibatch_seed,
                augmentation=self.recipe.augmentation if augmented else 0.0,
                harshness=self.recipe.harshness,
                upside_down=settings.randomly_rotate and turned[place],
                skip_if_perfect=(step + place) % (settings.perfect_sample_delay + 1) > 0,
                debug=self._debugger.wants(first + place),
                clamped=clamped[place] and self.state.stage > 0,
                negative_chance=negative_chances[place] if self.state.stage else 1.0,
            )
            for place, line in enumerate(lines)
        ]
        if self.state.stage:
            draws[:own] = self._mixer.mix(draws[:own], rng, self.state.measured)
        return draws

    def gradient(
        self, weights: np.ndarray, draws: list[Draw], chores: Sequence[Task] = ()
    ) -> tuple[np.ndarray | None, list[Visit]]:
        """Return the summed gradient, None if no line is usable, and a visit for each draw."""
        usable = [draw for draw in draws if not draw.truth.obstacle]
        gradient = None
        visits: list[Visit] = []
        if usable:
            observe = partial(self._observe, self.recipe.tolerance(self.lines_drawn))
            gradient, visits = self._gradients.compute(
                weights, usable, self._lookahead.prepare, observe, chores=chores
            )
        made = iter(visits)
        obstacles = (draw.truth.obstacle for draw in draws)
        return gradient, [Visit(obstacle) if obstacle else next(made) for obstacle in obstacles]

    def rates(self, learner: Learner, share: float = 1.0) -> list[float]:
        """Return the rate of each trained matrix, at this share of the peak."""
        rate, factors = share * self.recipe.learning_rate, learner.rate_factors
        return [rate * factors.get(matrix.name, 1.0) for matrix in self.recipe.matrices]

    def review(self, may_race: bool = True) -> Report:
        """Add a point to the curve, keep the best state, and act on the schedule's decisions."""
        state, history = self.state, self.state.history
        review = self._measure()
        best = schedule.is_best(review, state.records.best_error, self.recipe)
        report = history.add(replace(review, best=best))
        if best and review.errors.bcer < STARTED_ERROR:
            state.best = state.learner.copy()
        state.interval = Interval()
        earlier = len(history.events)
        for decision in schedule.decide(history, self.recipe, may_race):
            carry_out(self, decision)
        return replace(report, events=tuple(history.events[earlier:]))

    def tell(self, kind: EventKind, message: str) -> None:
        """Log an event and add it to the history."""
        self.state.history.events.append(Event(self.lines_drawn, kind, message))
        log_detail(message, logging.INFO if kind in _PLANNED_EVENTS else logging.WARNING)

    def _observe(self, tolerance: float, draw: Draw, outcome: Outcome) -> Visit:
        """Runs inside the workers, between the forward and the backward pass."""
        visit = self._feed.observe(draw, outcome)
        if visit.errors and self.recipe.robust_loss:
            codes_per_character = max(len(draw.truth.labels) / max(len(draw.truth.text), 1), 1)
            weigh_frames(outcome.errors, tolerance * codes_per_character)
        return visit

    def _average(self) -> None:
        """Keep the moving mean of the weights, and set it aside when the finishing begins."""
        state, learner, course = self.state, self.state.learner, self.recipe.course
        if not (course.lessons or (course.finishes and state.measured is None)):
            return
        if learner.averaged is None:
            learner.averaged = learner.weights.copy()
        share = min(1 / (AVERAGED_SHARE * min(2 * state.step, len(self.inputs.minibatches))), 1)
        learner.averaged += np.float32(share) * (learner.weights - learner.averaged)
        if state.measured is None and self.lines_drawn >= self.recipe.finish_lines:
            state.measured = learner.averaged.copy()
            self.tell("finishing", "The model is set aside to be scored, and trains on all lines.")

    def _chores(self, step: int, phase: Hashable) -> list[Task]:
        """Prepare a coming minibatch, and render the rehearsal lines of the one after it."""
        later = self._rehearsed(step + 1) if step + 1 < len(self.inputs.minibatches) else []
        rendering = [partial(self._feed.truth, line) for line in later]
        return [*rendering, *self._lookahead.plan((step, phase), self.draws(step))]

    def _rehearsed(self, step: int) -> list[int]:
        """Take the rehearsal lines in turn."""
        turns = range(self.lines_rehearsed(step), self.lines_rehearsed(step + 1))
        return [len(self.inputs.corpus) + turn % len(self._feed.extra) for turn in turns]

    def _measure(self) -> Review:
        state, learner, interval = self.state, self.state.learner, self.state.interval
        share = schedule.rate_share(self.recipe, learner.moments.steps, self.lines_drawn)
        recent = learner.window[-max(interval.lines, self.recipe.review_lines) :]
        return Review(
            lines=self.lines_drawn,
            seconds=state.seconds,
            stage=state.stage,
            subtrainer=state.subtrainer is not None,
            learning_iteration=learner.learning_iteration,
            training_iteration=learner.training_iteration,
            sample_iteration=learner.sample_iteration,
            rate=max(self.rates(learner, share)),
            errors=Errors.over(learner.window),
            recent_error=Errors.over(recent).bcer,
            overshoot=interval.overshoot / max(interval.steps, 1),
            rate_share=interval.rate_share / max(interval.steps, 1),
        )

    @cached_property
    def _gradients(self) -> Gradients:
        return self._engine(self.recipe.dropout)

    def _engine(self, dropout: float) -> Gradients:
        inputs = self.inputs
        return Gradients(
            inputs.model.network,
            inputs.model.codec.blank,
            self._workers,
            inputs.settings.optimization,
            frozen=frozenset(inputs.notes.frozen),
            dropout=dropout,
            int16=self.recipe.settings.precision == "int16",
            sampling=self.recipe.settings.frame_sampling,
            lines_per_task=inputs.minibatches.lines_per_task,
        )
