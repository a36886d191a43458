"""The oracle: every layer in plain float64 NumPy, one line at a time, straight from the tree.

Each layer returns its output and a function from the output's derivative to the input's.
"""

import numpy as np

from lstmcore.network import layers


def sigmoid(x):
    return 0.5 + 0.5 * np.tanh(x / 2)


def softmax(x):
    power = np.exp(np.maximum(x - x.max(-1, keepdims=True), -86))
    return power / power.sum(-1, keepdims=True)


def softmax_back(y, dy):
    return y * (dy - (y * dy).sum(-1, keepdims=True))


ACTIVATIONS = {
    "tanh": (np.tanh, lambda y, dy: dy * (1 - y * y)),
    "logistic": (sigmoid, lambda y, dy: dy * y * (1 - y)),
    "relu": (lambda x: np.maximum(x, 0), lambda y, dy: dy * (y > 0)),
    "linear": (lambda x: x, lambda y, dy: dy),
    "softmax": (softmax, softmax_back),
    "positive_clip": (lambda x: np.clip(x, 0, 1), lambda y, dy: dy * (y > 0) * (y < 1)),
    "symmetric_clip": (lambda x: np.clip(x, -1, 1), lambda y, dy: dy * (abs(y) < 1)),
}


def draws(iteration, generator):
    state = iteration * 0x10000001
    if generator == "minstd":
        state = state % (2**31 - 1) or 1
    for count in range(10**9):
        if generator == "minstd":
            number = state = state * 48271 % (2**31 - 1)
        else:
            state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
            number = state >> 33
        if count:
            yield 2 * number / (2**31 - 1) - 1


def ctc(y, labels, blank):
    """Return the loss and the targets, over the usual 2n + 1 states."""
    states = np.full(2 * len(labels) + 1, blank)
    states[1::2] = labels

    def sweep(logs, states):
        skips = np.flatnonzero(states[2:] != states[:-2]) + 2
        paths = np.full(logs.shape, -np.inf)
        paths[0, :2] = logs[0, :2]
        for t in range(1, len(logs)):
            row = paths[t - 1].copy()
            row[1:] = np.logaddexp(row[1:], paths[t - 1, :-1])
            row[skips] = np.logaddexp(row[skips], paths[t - 1, skips - 2])
            paths[t] = row + logs[t]
        return paths

    logs = np.log(y[:, states])
    alpha, beta = sweep(logs, states), sweep(logs[::-1, ::-1], states[::-1])[::-1, ::-1]
    likelihood = np.logaddexp.reduce(alpha[-1, -2:])
    targets = np.zeros_like(y)
    np.add.at(targets.T, states, np.exp(alpha + beta - logs - likelihood).T)
    return -likelihood, targets


class Reference:
    """One line through a network.

    `window` is the range of frames whose derivatives count, `keep` the dropout's factors, and
    `int16_gates` rounds the gates that the backward pass sees.
    """

    def __init__(self, network, weights, pixels, seed, generator="lcg64", **variations):
        self.network, self.noise = network, draws(seed, generator)
        self.window, self.keep = variations.get("window"), variations.get("keep", 1)
        self.int16_gates = variations.get("int16_gates")
        self.gradient = np.zeros(network.size)
        weights = weights.astype(float)
        self.matrices = iter([(m.of(weights), m.of(self.gradient)) for m in network.matrices])
        x = pixels.astype(float)
        if width := network.input.width:
            shape = len(x), max(width - x.shape[1], 0), x.shape[2]
            filler = np.fromiter(self.noise, float, np.prod(shape)).reshape(shape)
            x = np.concatenate([x[:, :width], filler], 1)
        self.divisor = 1
        y, self.back = self.run(layers.Series(network.layers), x)
        self.probabilities = y[0]

    def learn(self, labels, blank):
        """Return the loss, and leave its gradient in `gradient`."""
        y = self.probabilities
        if self.network.loss == "ctc":
            loss, targets = ctc(y, labels, blank)
        else:
            targets = np.eye(y.shape[1])[[*labels] + [blank] * (len(y) - len(labels))]
            loss = -(targets * np.log(y)).sum()
        self.errors = y - targets
        self.back(self.errors[None])
        return loss

    def mask(self, width):
        """Which positions along x pass derivatives, at the present frame rate."""
        if self.window is None or self.divisor != self.network.x_reduction:
            return np.ones(width)
        return np.isin(np.arange(width), self.window).astype(float)

    def run(self, layer, x):
        return getattr(self, type(layer).__name__.lower())(layer, x)

    def series(self, layer, x):
        backs = []
        for child in layer.layers:
            x, back = self.run(child, x)
            backs.append(back)

        def back_all(d):
            for back in reversed(backs):
                d = back(d)
            return d

        return x, back_all

    def parallel(self, layer, x):
        results, divisor = [], self.divisor
        for branch in layer.branches:
            self.divisor = divisor
            results.append(self.run(branch, x))
        cuts = np.cumsum([y.shape[2] for y, _ in results])[:-1]

        def back(d):
            return sum(b(part) for (_, b), part in zip(results, np.split(d, cuts, 2), strict=True))

        return np.concatenate([y for y, _ in results], 2), back

    def reversed(self, layer, x):
        axis = "yx".index(layer.axis)
        y, back = self.run(layer.layer, np.flip(x, axis))
        return np.flip(y, axis), lambda d: np.flip(back(np.flip(d, axis)), axis)

    def affine(self, x):
        (w, gradient), mask = next(self.matrices), self.mask(x.shape[1])

        def back(d):
            d = d * mask[:, None]
            gradient[:-1] += np.einsum("yxi,yxo->io", x, d)
            gradient[-1] += d.sum((0, 1))
            return d @ w[:-1].T

        return x @ w[:-1] + w[-1], back

    def dense(self, layer, x):
        height, width, depth = x.shape
        patches = np.empty((height, width, layer.width, layer.height, depth))
        taken = []
        for index in np.ndindex(patches.shape[:4]):
            at = index[0] + index[3] - layer.height // 2, index[1] + index[2] - layer.width // 2
            if 0 <= at[0] < height and 0 <= at[1] < width:
                patches[index] = x[at]
                taken.append((index, at))
            else:
                patches[index] = np.fromiter(self.noise, float, depth)
        sums, back_affine = self.affine(patches.reshape(height, width, -1))
        function, derive = ACTIVATIONS[layer.activation]
        y = function(sums)

        def back(d):
            d, dx = back_affine(derive(y, d)).reshape(patches.shape), np.zeros_like(x)
            for index, at in taken:
                dx[at] += d[index]
            return dx

        return y, back

    def output(self, layer, x):
        sums, back = self.affine(x * self.keep)
        return softmax(sums), lambda d: back(d) * self.keep

    def reconfig(self, layer, x):
        high, wide = len(x) // layer.height, x.shape[1] // layer.width
        self.divisor *= layer.width
        used = np.s_[: high * layer.height, : wide * layer.width]
        tiles = x[used].reshape(high, layer.height, wide, layer.width, -1).transpose(0, 2, 3, 1, 4)

        def back(d):
            dx = np.zeros_like(x)
            dx[used] = d.reshape(tiles.shape).transpose(0, 3, 1, 2, 4).reshape(dx[used].shape)
            return dx

        return tiles.reshape(high, wide, -1), back

    def maxpool(self, layer, x):
        tiles, back = self.reconfig(layer, x)
        tiles = tiles.reshape(*tiles.shape[:2], -1, x.shape[2])
        won = np.arange(tiles.shape[2])[:, None] == tiles.argmax(2)[:, :, None]
        return tiles.max(2), lambda d: back(won * d[:, :, None])

    def lstm(self, layer, x):
        axis = "yx".index(layer.axis)
        if layer.summarise and axis == 1 and not layer.reverse:
            # The same function; a derivative window then counts frames from the line's end.
            return self.reversed(layers.Reversed("x", layers.Lstm(layer.size, "x", True, True)), x)
        step = np.eye(2, dtype=int)[axis] * (1 if layer.reverse else -1)
        h, back = self.cells(x, layer.size, [step], layer.reverse)
        if not layer.summarise:
            return h, back
        self.divisor = 0 if axis == 1 else self.divisor
        final = (slice(None),) * axis + (slice(0, 1) if layer.reverse else slice(-1, None),)

        def back_summary(d):
            dh = np.zeros_like(h)
            dh[final] = d
            return back(dh)

        return h[final], back_summary

    def lstm2d(self, layer, x):
        steps = [np.array([0, -1]), np.array([-1, 0])]
        return self.cells(x, layer.size, steps if layer.axis == "x" else steps[::-1], False)

    def softmaxlstm(self, layer, x):
        y, back = self.cells(x * self.keep, layer.size, [np.array([0, -1])], False, layer)
        return y, lambda d: back(d) * self.keep

    def cells(self, x, size, steps, reverse, head=None):
        """Visit the positions in order; each looks back along `steps`."""
        (w, gradient), mask = next(self.matrices), self.mask(x.shape[1])
        w_head, gradient_head = next(self.matrices) if head else (None, None)
        order = list(np.ndindex(x.shape[:2]))[:: -1 if reverse else 1]
        h, c, fed, y, saved = {}, {}, {}, {}, {}
        zeros = np.zeros(size)
        for at in order:
            before = [tuple(at + step) for step in steps]
            feedback = [fed.get(before[0], np.zeros(head.feedback))] if head else []
            u = np.concatenate([x[at], *feedback, *(h.get(b, zeros) for b in before), [1]])
            sums = (u @ w).reshape(-1, size)
            gates = np.vstack([np.tanh(sums[:1]), sigmoid(sums[1:])])
            _, f, carried = chosen(gates, before, c)
            c[at] = np.clip(f * carried + gates[0] * gates[1], -100, 100)
            y[at] = h[at] = gates[3] * np.tanh(c[at])
            saved[at] = before, u, np.round(gates * 32767) / 32767 if self.int16_gates else gates
            if head:
                y[at] = softmax(h[at] @ w_head[:-1] + w_head[-1])
                bits = y[at].argmax() >> np.arange(head.feedback) & 1
                fed[at] = bits if head.binary else y[at]

        def back(d):
            dx, dh, dc, d_fed = np.zeros_like(x), {}, {}, {}
            for at in reversed(order):
                (before, u, gates), change = saved[at], d[at]
                if head:
                    if at in d_fed and not head.binary:
                        change = change + softmax_back(y[at], d_fed[at])
                    gradient_head[:] += np.outer([*h[at], 1], change * mask[at[1]])
                    change = w_head[:-1] @ change
                change = (change + dh.get(at, 0)) * mask[at[1]]
                (g, i, _, o), squashed = gates[:4], np.tanh(c[at])
                second, f, carried = chosen(gates, before, c)
                state = (dc.get(at, 0) * mask[at[1]] + change * o * (1 - squashed**2)) * (
                    abs(c[at]) < 100
                )
                df = state * carried * f * (1 - f)
                errors = [state * i * (1 - g * g), state * g * i * (1 - i), df * ~second]
                errors += [change * squashed * o * (1 - o), df * second]
                errors = np.concatenate(errors[: len(gates)])
                gradient[:] += np.outer(u, errors)
                du = w[:-1] @ errors
                dx[at], recurrent = du[: x.shape[2]], du[-size * len(steps) :].reshape(-1, size)
                d_fed[before[0]] = du[x.shape[2] : -size]
                for b, part, share in zip(before, recurrent, (~second, second), strict=False):
                    dh[b], dc[b] = dh.get(b, 0) + part, dc.get(b, 0) + state * f * share
            return dx

        return np.array([y[at] for at in sorted(order)]).reshape(*x.shape[:2], -1), back


def chosen(gates, before, states):
    """Return which units take the second neighbour, their forget gate, and the state they carry."""
    first = states.get(before[0], 0 * gates[2])
    if len(before) == 1 or before[1] not in states:
        return np.zeros(len(first), bool), gates[2], first
    second = gates[4] > gates[2]
    return second, np.where(second, gates[4], gates[2]), np.where(second, states[before[1]], first)
