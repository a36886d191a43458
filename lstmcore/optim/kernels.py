"""The elementwise parts of a step, fused. Arrays are flat, and all numbers float32."""

import math

import numpy as np

from lstmcore.jit import kernel

_ONE = np.float32(1)
_EPSILON = np.float32(1e-8)
_TINY = np.float32(1e-18)  # Moments below this become 0, before they turn denormal and slow.


@kernel
def adam(
    gradient: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    step: np.ndarray,
    scale: np.float32,
    beta1: np.float32,
    beta2: np.float32,
    rate: np.float32,
) -> None:
    """Update both moments with `scale * gradient` and write the step. `rate` is bias-corrected."""
    for index in range(len(gradient)):
        value = scale * gradient[index]
        mean = beta1 * first[index] + (_ONE - beta1) * value
        square = beta2 * second[index] + (_ONE - beta2) * value * value
        first[index] = mean if abs(mean) > _TINY else np.float32(0)
        second[index] = square if square > _TINY * _TINY else np.float32(0)
        step[index] = rate * mean / (math.sqrt(square) + _EPSILON)


@kernel
def momentum(
    gradient: np.ndarray,
    first: np.ndarray,
    step: np.ndarray,
    scale: np.float32,
    beta: np.float32,
    of_mean: np.float32,
    of_gradient: np.float32,
) -> None:
    """Update the running mean with `scale * gradient`, and write a blend of the two."""
    for index in range(len(gradient)):
        value = scale * gradient[index]
        mean = beta * first[index] + (_ONE - beta) * value
        first[index] = mean if abs(mean) > _TINY else np.float32(0)
        step[index] = of_mean * mean + of_gradient * value


@kernel
def blend(target: np.ndarray, other: np.ndarray, keep: np.float32, add: np.float32) -> None:
    """Set `target` to `keep * target + add * other`. Both are flat."""
    for index in range(len(target)):
        target[index] = keep * target[index] + add * other[index]
