"""The loss of each line and its derivative: textbook CTC, or label k at frame k.

CTC works on logarithms, in rows over the labels. Label k has place k + 1, with an impossible
label at each end, and a blank lies on the side of each label that the sweep comes from.
"""

import math

from lstmcore.backends.cpu import functions
from lstmcore.backends.cpu.activations import NEGATIVE_INFINITY
from lstmcore.backends.cpu.moves import clear, move
from lstmcore.backends.cpu.operands import Line, Lines, Operand, Operands, Told, length, row
from lstmcore.backends.cpu.target import LANES
from lstmcore.backends.cpu.vectors import (
    Lanes,
    floats,
    formula,
    inside,
    int32s,
    largest,
    load,
    maximum,
    splat,
    store,
    total,
)
from lstmcore.jit import helper

SMALLEST_PROBABILITY = 1e-38
HIGH_CONFIDENCE = 15 / 16

_log = formula()(functions.log)
_occupancy = formula()(lambda log_share: functions.exp(log_share.at_most(0)))
_is_large = formula()(lambda error: error.like(0).where(abs(error) < 0.5, 1))


@formula(2)
def _next_frame(
    label: Lanes, blank: Lanes, neighbour: Lanes, repeats: Lanes, log_label: Lanes, log_blank: Lanes
) -> tuple[Lanes, Lanes]:
    arriving = functions.log_sum(blank, neighbour)
    return functions.log_sum(
        label, blank.where(repeats > 0, arriving)
    ) + log_label, arriving + log_blank


@helper
def _pitch(labels: int) -> int:
    """Bytes in a row: the places, and room for whole vectors and their neighbours."""
    return 4 * LANES * ((labels + 2) // LANES + 2)


def scratch_bytes(frames: int, labels: int) -> int:
    """Return the memory that `loss` needs for one line."""
    return (3 * frames + 6) * 4 * (labels + 2 + 2 * LANES)


@helper
def _sweep(line: Line, frames: int, logs: int, paths: int, work: int, direction: int) -> float:
    """Fill `paths` with the log probability of being at each label; return that of all paths.

    Place -1 of a row of `logs` holds the blank's log probability.
    """
    count, pitch, codes = line.label_count, _pitch(line.label_count), int32s(line.labels)
    places = pitch // 4 - LANES
    blanks, repeats, before = work, work + pitch, work + 2 * pitch
    for place in range(-1, places + 1):
        floats(blanks)[place] = floats(before)[place] = NEGATIVE_INFINITY
    for place in range(places):
        other = place - direction
        within = min(place, other) >= 1 and max(place, other) <= count
        floats(repeats)[place] = within and codes[place - 1] == codes[other - 1]
    start, end = (1, count + 1) if direction > 0 else (count, 0)
    floats(blanks)[start] = 0
    for turn in range(frames):
        frame = turn if direction > 0 else frames - 1 - turn
        here, log_here = paths + frame * pitch, logs + frame * pitch
        log_blank = floats(log_here)[-1]
        for place in range(0, places, LANES):
            label, blank = _next_frame(
                load(before, place),
                load(blanks, place),
                load(before, place - direction),
                load(repeats, place),
                load(log_here, place),
                log_blank,
            )
            store(here, place, places, label)
            store(blanks, place, places, blank)
        floats(here)[-1] = floats(here)[places] = NEGATIVE_INFINITY
        before = here
    last_blank, last_label = floats(blanks)[end], floats(before)[end - direction]
    return max(last_blank, last_label) + math.log1p(math.exp(-abs(last_blank - last_label)))


@helper
def _ctc(y: Operand, number: int, line: Line, frames: int, blank: int) -> float:
    """Return the loss, and leave each label's share of each frame in place of its logarithm."""
    count, pitch, codes = line.label_count, _pitch(line.label_count), int32s(line.labels)
    logs = line.scratch + pitch
    forward, backward, work = (
        logs + frames * pitch,
        logs + 2 * frames * pitch,
        logs + 3 * frames * pitch,
    )
    for frame in range(frames):
        given, log_row = floats(row(y, 0, frame * y.lines + number)), logs + frame * pitch
        floats(log_row)[0] = given[blank]
        for label in range(count):
            floats(log_row)[label + 1] = given[codes[label]]
    for frame in range(frames):
        log_row = logs + frame * pitch
        for place in range(0, pitch // 4 - LANES, LANES):
            value = inside(_log(load(log_row, place)), count + 1 - place, NEGATIVE_INFINITY)
            store(log_row, place, pitch // 4, value)
        floats(log_row)[-1], floats(log_row)[0] = floats(log_row)[0], NEGATIVE_INFINITY
    likelihood = _sweep(line, frames, logs, forward, work, 1)
    _sweep(line, frames, logs, backward, work, -1)
    for at in range(0, frames * pitch, pitch):
        for place in range(1, count + 1, LANES):
            both = load(forward + at, place) + load(backward + at, place)
            share = _occupancy(both - load(logs + at, place) - splat(likelihood))
            store(logs + at, place, pitch // 4, share)
    return -likelihood


@helper
def _subtract_shares(error: int, line: Line, frame: int, blank: int) -> None:
    """Take from a frame's probabilities the targets that `_ctc` has left in the scratch memory."""
    shares, codes = line.scratch + (frame + 1) * _pitch(line.label_count), int32s(line.labels)
    of_labels = splat(0.0)
    for place in range(1, line.label_count + 1, LANES):
        of_labels = of_labels + inside(load(shares, place), line.label_count + 1 - place, 0.0)
    floats(error)[blank] -= 1 - total(of_labels)
    for label in range(line.label_count):
        floats(error)[codes[label]] -= floats(shares)[label + 1]


@helper
def _plain_code(line: Line, frame: int, blank: int) -> int:
    return int32s(line.labels)[frame] if frame < line.label_count else blank


@helper
def _plain(y: Operand, number: int, line: Line, frames: int, blank: int) -> float:
    loss = 0.0
    for frame in range(frames):
        given = floats(row(y, 0, frame * y.lines + number))[_plain_code(line, frame, blank)]
        loss -= math.log(max(given, SMALLEST_PROBABILITY))
    return loss


@helper
def _is_contradicted(errors: Operand, number: int, frames: int) -> bool:
    """Tell whether the network is sure of a class that the truth has at no adjacent frame."""
    for frame in range(frames):
        for code in range(errors.columns):
            if floats(row(errors, 0, frame * errors.lines + number))[code] > HIGH_CONFIDENCE:
                least = 0.0
                for near in range(max(frame - 1, 0), min(frame + 2, frames)):
                    least = min(least, floats(row(errors, 0, near * errors.lines + number))[code])
                if least > -HIGH_CONFIDENCE / 2:
                    return True
    return False


def loss(operands: Operands, told: Told, lines: Lines) -> None:
    """Write probability - target for each frame, and each line's scores."""
    y, errors, scores, blank = operands[0], operands[1], operands[2], told[0].blank
    whole = y.columns & -LANES
    for number in range(y.lines):
        line = lines[number]
        frames, result = length(line, y.divisor), floats(row(scores, 0, number))
        if told[0].plain:
            result[0] = _plain(y, number, line, frames, blank)
        else:
            result[0] = _ctc(y, number, line, frames, blank)
        squares, large, peak = splat(0.0), splat(0.0), splat(0.0)
        for frame in range(frames):  # A long row is then still in the cache for the scores.
            target = row(errors, 0, frame * y.lines + number)
            move(row(y, 0, frame * y.lines + number), target, y.columns, 0)
            if told[0].plain:
                floats(target)[_plain_code(line, frame, blank)] -= 1
            else:
                _subtract_shares(target, line, frame, blank)
            for code in range(0, y.columns, LANES):
                error = load(target, code)
                error = error if code < whole else inside(error, y.columns - code, 0.0)
                squares, large = squares + error * error, large + _is_large(error)
                peak = maximum(error, peak)
        for frame in range(frames, y.steps):
            clear(row(errors, 0, frame * y.lines + number), y.columns)
        result[1], result[2] = total(squares), total(large)
        result[3] = largest(peak) > HIGH_CONFIDENCE and _is_contradicted(errors, number, frames)
