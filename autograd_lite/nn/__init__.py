"""Neural networks on `Value`: modules, losses, optimisers, and saving."""

from autograd_lite.nn.dropout import Dropout
from autograd_lite.nn.embedding import Embedding
from autograd_lite.nn.layers import MLP, Layer, Neuron
from autograd_lite.nn.losses import binary_cross_entropy, cross_entropy, hinge, squared_error
from autograd_lite.nn.module import Module
from autograd_lite.nn.optimizers import SGD, Adam, Optimizer
from autograd_lite.nn.storage import load, save

__all__ = [
    "MLP",
    "SGD",
    "Adam",
    "Dropout",
    "Embedding",
    "Layer",
    "Module",
    "Neuron",
    "Optimizer",
    "binary_cross_entropy",
    "cross_entropy",
    "hinge",
    "load",
    "save",
    "squared_error",
]
