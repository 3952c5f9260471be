"""JAX, with one step inside `jit`, and with the whole loop inside `jit` and `scan`."""

import jax
import jax.numpy as jnp
from jax import lax

from benchmarks.compiled import sequences, workloads

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)  # a thread costs more than these steps


def train(name, scan):
    net = workloads.NETWORKS[name]
    X, y = jax.device_put(net.data())
    batches = jax.device_put(list(zip(*net.data(), strict=True)))
    zeros = jax.tree.map(lambda array: 0 * array, net.layers()) if net.adam else None
    state = jax.device_put((net.layers(), zeros, zeros, 0.0))
    activation = getattr(jax.nn, net.activation)

    def loss(layers, x, y):
        for k, (W, *b) in enumerate(layers):
            x = sum(b, (activation(x) if k else x) @ W)
        if net.classifies:
            return -jnp.mean(jnp.take_along_axis(jax.nn.log_softmax(x), y[:, None], 1))
        return 0.5 * jnp.mean((x - y) ** 2)

    def step(state, batch):
        layers, means, squares, count = state
        slopes = jax.grad(loss)(layers, *batch)
        if not net.adam:
            return jax.tree.map(lambda w, g: w - net.lr * g, layers, slopes), *state[1:]

        def move(*arrays):
            return workloads.optimise(net, *arrays, count + 1, jnp.sqrt)

        moved = jax.tree.map(move, layers, slopes, means, squares)
        return *jax.tree.transpose(jax.tree.structure(layers), None, moved), count + 1

    @jax.jit
    def all_steps(state, X, y, epochs):
        def epoch(_, state):
            return lax.scan(lambda state, batch: (step(state, batch), None), state, (X, y))[0]

        return lax.fori_loop(0, epochs, epoch, state)

    one_step = jax.jit(step)

    def run(epochs):
        nonlocal state
        if scan:
            state = all_steps(state, X, y, epochs)
        else:
            for batch in batches * epochs:
                state = one_step(state, batch)
        jax.block_until_ready(state)

    return workloads.time_training(net, run, lambda: state[0][0][0], whole_runs=scan)


def pendulum(_):
    start = jnp.array(workloads.PENDULUM_START)

    def scanned(xs):
        def step(state, _):
            return workloads.swing(*state, xs[2], xs[3], jnp.sin), None

        (angle, speed), _ = lax.scan(step, (xs[0], xs[1]), length=workloads.PENDULUM_STEPS)
        return angle * angle + speed * speed

    fast = jax.jit(jax.value_and_grad(scanned))
    return workloads.time_calls(lambda: fast(start), lambda y: [float(y[0]), *y[1].tolist()])


def recurrent(size, w, X):
    def step(h, z):
        return jnp.tanh(z + h @ w["U"].T), None

    zs = X.reshape(len(X), size.steps, -1).swapaxes(0, 1) @ w["W"].T + w["b"]
    return lax.scan(step, jnp.zeros_like(zs[0]), zs, unroll=True)[0] @ w["V"].T


def convolutional(size, w, X):
    images, n = X.reshape(-1, size.side, size.side), size.side - 2
    if len(X) == 1:  # lax.conv is the quicker for one image, and a matrix product for a batch
        z = lax.conv(images[:, None], w["K"].reshape(-1, 1, 3, 3), (1, 1), "VALID")
        h = jax.nn.relu(z + w["b"][:, None, None]).reshape(-1, n // 2, 2, n // 2, 2)
        return h.max((2, 4)).reshape(1, -1) @ w["V"].T
    windows = jnp.stack([images[:, a : a + n, b : b + n] for a in range(3) for b in range(3)], -1)
    h = jax.nn.relu(windows @ w["K"].T + w["b"]).reshape(len(X), n // 2, 2, n // 2, 2, -1)
    return h.max((2, 4)).transpose(0, 3, 1, 2).reshape(len(X), -1) @ w["V"].T


def transformer(size, w, X):
    def normalised(x):
        return x * lax.rsqrt((x * x).mean(-1, keepdims=True) + sequences.EPSILON)

    x = w["E"][X] + w["P"]
    q, k, v = ((normalised(x) @ w[key].T).reshape(*X.shape, size.heads, -1) for key in "QKV")
    scores = jnp.einsum("bthd,bshd->bhts", q, k) / q.shape[-1] ** 0.5
    attention = jax.nn.softmax(jnp.where(jnp.tri(size.length, dtype=bool), scores, -1e30))
    x = x + jnp.einsum("bhts,bshd->bthd", attention, v).reshape(x.shape) @ w["O"].T
    x = x + jax.nn.relu(normalised(x) @ w["up"].T) @ w["down"].T
    return x @ w["H"].T


def train_sequences(name, batch):
    size, weights, X, y = sequences.problem(name, batch)
    weights, X, y = jax.device_put((weights, X, y))
    forward = globals()[type(size).__name__.lower()]

    def loss(w, X, y):
        chances = jax.nn.log_softmax(forward(size, w, X))
        return -jnp.mean(jnp.take_along_axis(chances, y[..., None], -1))

    def step(w, batch):
        slopes = jax.grad(loss)(w, *batch)
        return jax.tree.map(lambda w, g: w - sequences.LEARNING_RATE * g, w, slopes), None

    @jax.jit
    def all_steps(w, X, y, epochs):
        return lax.fori_loop(0, epochs, lambda _, w: lax.scan(step, w, (X, y))[0], w)

    def run(epochs):
        nonlocal weights
        weights = jax.block_until_ready(all_steps(weights, X, y, epochs))

    return workloads.time_steps(run, len(X), lambda: weights["V"])
