"""The backward pass written by hand: in NumPy, and for the pendulum on plain floats."""

import math

import numpy as np

from benchmarks.compiled import workloads

# Each activation, and its slope in terms of its output.
ACTIVATIONS = {
    "relu": (lambda z: np.maximum(z, 0), lambda h: h > 0),
    "tanh": (np.tanh, lambda h: 1 - h * h),
    "sigmoid": (lambda z: 1 / (1 + np.exp(-z)), lambda h: h * (1 - h)),
}


def train(name):
    net = workloads.NETWORKS[name]
    batches, layers = list(zip(*net.data(), strict=True)), net.layers()
    moments = [[[0.0, 0.0] for _ in layer] for layer in layers]
    (activation, slope), rows, steps = ACTIVATIONS[net.activation], np.arange(net.batch), 0

    def run(epochs):
        nonlocal steps
        for x, y in batches * epochs:
            steps += 1
            inputs = []
            for W, *b in layers:
                inputs.append(activation(x) if inputs else x)
                x = sum(b, inputs[-1] @ W)
            if net.classifies:
                delta = np.exp(x - x.max(1, keepdims=True))
                delta /= delta.sum(1, keepdims=True)
                delta[rows, y] -= 1
            else:
                delta = x - y
            delta /= net.batch
            for k in reversed(range(len(layers))):
                gradients = [inputs[k].T @ delta] + ([delta.sum(0)] if net.bias else [])
                if k:
                    delta = delta @ layers[k][0].T * slope(inputs[k])
                for i, gradient in enumerate(gradients):
                    layers[k][i], *moments[k][i] = workloads.optimise(
                        net, layers[k][i], gradient, *moments[k][i], steps, np.sqrt
                    )

    return workloads.time_training(net, run, lambda: layers[0][0])


def pendulum():
    def call():
        angle, speed, gravity, friction = workloads.PENDULUM_START
        path, dt = [], workloads.TIME_STEP
        for _ in range(workloads.PENDULUM_STEPS):
            path.append((angle, speed))
            angle, speed = workloads.swing(angle, speed, gravity, friction, math.sin)
        value = angle * angle + speed * speed
        d_angle, d_speed, d_gravity, d_friction = 2 * angle, 2 * speed, 0.0, 0.0
        for angle, speed in reversed(path):
            d_speed += dt * d_angle
            d_force = -dt * d_speed
            d_gravity += d_force * math.sin(angle)
            d_friction += d_force * speed
            d_angle += d_force * gravity * math.cos(angle)
            d_speed += d_force * friction
        return [value, d_angle, d_speed, d_gravity, d_friction]

    return workloads.time_calls(call, list)
