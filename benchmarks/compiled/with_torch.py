"""PyTorch in eager mode, on one thread, which is quickest at these sizes."""

import torch

from benchmarks.compiled import workloads

torch.set_num_threads(1)


def train(name):
    net = workloads.NETWORKS[name]
    batches = list(zip(*map(torch.tensor, net.data()), strict=True))
    layers = [[torch.tensor(a, requires_grad=True) for a in layer] for layer in net.layers()]
    kind = torch.optim.Adam if net.adam else torch.optim.SGD
    optimizer = kind([array for layer in layers for array in layer], net.lr, fused=True)
    activation = getattr(torch, net.activation)

    def run(epochs):
        for x, y in batches * epochs:
            for k, (W, *b) in enumerate(layers):
                x = activation(x) if k else x
                x = torch.addmm(*b, x, W) if b else x @ W
            if net.classifies:
                loss = torch.nn.functional.cross_entropy(x, y)
            else:
                loss = 0.5 * torch.nn.functional.mse_loss(x, y)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()

    return workloads.time_training(net, run, lambda: layers[0][0].detach())


def pendulum():
    inputs = [
        torch.tensor(x, dtype=torch.float64, requires_grad=True) for x in workloads.PENDULUM_START
    ]

    def call():
        result = workloads.pendulum(*inputs, torch.sin)
        return result, *torch.autograd.grad(result, inputs)

    return workloads.time_calls(call, lambda results: [result.item() for result in results])
