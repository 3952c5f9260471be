"""Two textbook networks, each with closed formulas for its gradients that the engine must match."""

from autograd_lite.textbook.three_layer import ThreeLayerDNN
from autograd_lite.textbook.two_layer import TwoLayerNet

__all__ = ["ThreeLayerDNN", "TwoLayerNet"]
